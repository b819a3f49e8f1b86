/* The records that logistic regression's kernels share with the host. This file is both C and CUDA.
 *
 * A model has one output for two classes, else one for each class. Its parameters are outputs x
 * (features + 1), with the intercepts last. */
#pragma once

enum { LOGISTIC_THREADS = 256 };

/* As hk_logistic_output. */
enum { LOGISTIC_SCORES, LOGISTIC_PROBABILITIES, LOGISTIC_LOG_PROBABILITIES, LOGISTIC_LABELS };

/* Zeroed before. Each bad row is the complement of the first one's number. */
typedef struct logistic_census {
    double largest_weight;
    unsigned bad_row;
    unsigned bad_label;
    unsigned bad_weight;
    unsigned largest_label;
} logistic_census;

/* How the fused pass shares out a tile of rows: see fused.cu. */
typedef struct logistic_tiling {
    unsigned rows; /* of all tiles */
    unsigned features;
    unsigned teams;
    unsigned rings;       /* in a team */
    unsigned ring_stride; /* between the rings' partial scores, in elements */
    unsigned stages;
} logistic_tiling;

/* Partial sums of the gradient and the loss, and what turns them into a shard's sums. */
typedef struct logistic_parts {
    double scale; /* undoes the scaling of the rows' weights */
    double weight;
    unsigned outputs;
    unsigned features;
    unsigned gradients;
    unsigned losses;
    unsigned groups; /* of threads, which share the partial gradients */
    unsigned accumulates;
} logistic_parts;

/* The solver keeps LOGISTIC_PAIRS pairs of a step s and the change y of the gradient along it. One
 * more slot holds the pair of the trial point. */
enum { LOGISTIC_PAIRS = 10, LOGISTIC_SLOTS = LOGISTIC_PAIRS + 1, LOGISTIC_MOST_SHARES = 64 };

typedef struct logistic_search {
    double l1; /* the penalties' factors, times the total weight */
    double l2;
    unsigned parameters;
    unsigned width; /* features + 1 */
    unsigned fits_intercept;
    unsigned trial_slot;
    unsigned pairs; /* in the slots before the trial's, cyclically */
} logistic_search;

/* A pair's products with the trial point's pseudo-gradient, and with its y. */
typedef struct logistic_products {
    double s_gradient;
    double y_gradient;
    double s_y;
    double y_y;
} logistic_products;

/* What one share of the parameters adds to the solver's view of the trial point. */
typedef struct logistic_measures {
    double loss; /* in every share */
    double weight;
    double penalty;
    double slope; /* of the objective along s, where that starts */
    double gradient_square;
    double gradient_max;
    logistic_products of_slot[LOGISTIC_SLOTS];
} logistic_measures;

/* A direction, as a sum of the pseudo-gradient and the pairs' vectors. */
typedef struct logistic_direction {
    double gradient;
    double s[LOGISTIC_SLOTS];
    double y[LOGISTIC_SLOTS];
} logistic_direction;
