#include "ml/logistic/curvature.h"

#include <float.h>
#include <math.h>

static unsigned slot_of(const hk_curvature *curvature, unsigned age) {
    return (curvature->trial_slot + LOGISTIC_SLOTS - age) % LOGISTIC_SLOTS;
}

void hk_curvature_learn(hk_curvature *curvature, const logistic_measures *trial) {
    const unsigned newest = curvature->trial_slot;
    const logistic_products *own = &trial->of_slot[newest];
    if (!(own->s_y > DBL_EPSILON * fabs(trial->slope) && isnormal(own->y_y))) return;
    for (unsigned age = 0; age <= curvature->pairs; age++) {
        const unsigned slot = slot_of(curvature, age);
        curvature->s_y[slot][newest] = trial->of_slot[slot].s_y;
        curvature->y_y[slot][newest] = curvature->y_y[newest][slot] = trial->of_slot[slot].y_y;
    }
    curvature->trial_slot = (newest + 1) % LOGISTIC_SLOTS;
    if (curvature->pairs < LOGISTIC_PAIRS) curvature->pairs++;
}

logistic_direction hk_curvature_direction(const hk_curvature *curvature,
                                          const logistic_measures *point, double length) {
    const unsigned pairs = curvature->pairs, newest = slot_of(curvature, 1);
    if (!pairs) return (logistic_direction){.gradient = -length / sqrt(point->gradient_square)};

    /* Each sum below is a product with the direction so far; a term that is not yet known is 0. */
    logistic_direction move = {.gradient = -length};
    double alpha[LOGISTIC_SLOTS] = {0};
    for (unsigned age = 1; age <= pairs; age++) {
        const unsigned i = slot_of(curvature, age);
        double product = move.gradient * point->of_slot[i].s_gradient;
        for (unsigned j = 0; j < LOGISTIC_SLOTS; j++) product += move.y[j] * curvature->s_y[i][j];
        alpha[i] = product / curvature->s_y[i][i];
        move.y[i] = -alpha[i];
    }
    const double scale = curvature->s_y[newest][newest] / curvature->y_y[newest][newest];
    move.gradient *= scale;
    for (unsigned j = 0; j < LOGISTIC_SLOTS; j++) move.y[j] *= scale;
    for (unsigned age = pairs; age >= 1; age--) {
        const unsigned i = slot_of(curvature, age);
        double product = move.gradient * point->of_slot[i].y_gradient;
        for (unsigned j = 0; j < LOGISTIC_SLOTS; j++)
            product += move.y[j] * curvature->y_y[j][i] + move.s[j] * curvature->s_y[j][i];
        move.s[i] = alpha[i] - product / curvature->s_y[i][i];
    }
    return move;
}
