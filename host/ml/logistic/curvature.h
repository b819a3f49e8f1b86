/* L-BFGS's two loops, on the products of its vectors alone. The vectors stay on the device. */
#ifndef HK_ML_LOGISTIC_CURVATURE_H
#define HK_ML_LOGISTIC_CURVATURE_H

#include "ml/logistic/layout.cuh"

/* By slots. `s_y` is known where the s is no newer than the y. */
typedef struct hk_curvature {
    unsigned trial_slot;
    unsigned pairs;
    double s_y[LOGISTIC_SLOTS][LOGISTIC_SLOTS];
    double y_y[LOGISTIC_SLOTS][LOGISTIC_SLOTS];
} hk_curvature;

/* Keeps the trial's pair, unless it shows no curvature. */
void hk_curvature_learn(hk_curvature *curvature, const logistic_measures *trial);

/* The move from the point that was last learned from, times `length`. With no pairs it is a unit
 * vector downhill, times that. */
logistic_direction hk_curvature_direction(const hk_curvature *curvature,
                                          const logistic_measures *point, double length);

#endif
