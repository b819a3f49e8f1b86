/* Logistic regression, with scikit-learn's objective:
 *
 *   (sum of w[i] loss[i] + ((1 - l1_ratio) |coef|^2 / 2 + l1_ratio |coef|_1) / C) / sum of w[i]
 *
 * A model has one output for two classes, else one for each class. The same input gives the same
 * result, bit for bit. */
#ifndef HOTKILN_LOGISTIC_H
#define HOTKILN_LOGISTIC_H

#include <hotkiln/array.h>

/* Only ever grows. */
typedef struct hk_logistic_progress {
    int64_t iteration;   /* from 1 */
    int64_t evaluations; /* of the loss and its gradient, so far */
    double objective;
    double gradient; /* the largest magnitude in the objective's least subgradient */
} hk_logistic_progress;

/* Called once an iteration, on the caller's thread. Returning true ends the fit with
 * HK_ERROR_INTERRUPTED. */
typedef bool (*hk_logistic_callback)(const hk_logistic_progress *progress, void *user);

/* Its arrays are borrowed, and are on the device of the data. */
typedef struct hk_logistic_options {
    size_t struct_size;

    /* The rows. Each weighs its own weight times its class's. */
    int64_t n_classes;       /* 0: the largest label + 1, and at least 2 */
    hk_array *weights;       /* one a row, none negative; NULL for ones */
    hk_array *class_weights; /* one a class, none negative; NULL for ones */
    bool balance_classes;    /* class weights that give each class with rows the same total */

    /* The model. */
    double C;           /* 1: the inverse of the penalty's strength; infinity for no penalty */
    double l1_ratio;    /* 0: L2. 1 is L1, and between them is the elastic net */
    bool fit_intercept; /* true. Intercepts are never penalised */

    /* The solver. */
    hk_array *initial_coef;      /* outputs x features; NULL for zeros */
    hk_array *initial_intercept; /* one an output; NULL for zeros. Needs `fit_intercept` */
    int64_t max_iter;            /* 100 */
    double tol;                  /* 1e-4: the most that `gradient` may be; docs/logistic.md */
    hk_logistic_callback progress;
    void *user;
} hk_logistic_options;

HK_API void hk_logistic_options_init_sized(hk_logistic_options *options, size_t size);
#define hk_logistic_options_init(options)                                                          \
    hk_logistic_options_init_sized(options, sizeof(hk_logistic_options))

/* Set `struct_size` first. Only ever grows. */
typedef struct hk_logistic_stats {
    size_t struct_size;
    double objective;
    double gradient; /* as in hk_logistic_progress */
    int64_t n_iter;
    int64_t evaluations;
    bool converged; /* false if max_iter or rounding ended the fit too soon */
} hk_logistic_stats;

/* Fits the rows of `data` (rows x features) to `labels`, which are whole numbers from 0 in any real
 * dtype. `coef` is outputs x features, and `intercept` has one value for each output. They are
 * float64 for data of float64 or of 32- or 64-bit integers, else float32. `options` may be NULL. So
 * may `stats`: a fit that does not converge then logs a warning. */
HK_API hk_status hk_logistic_regression(hk_stream *stream, hk_array *data, hk_array *labels,
                                        const hk_logistic_options *options, hk_array **coef,
                                        hk_array **intercept, hk_logistic_stats *stats);

typedef enum hk_logistic_output {
    HK_LOGISTIC_SCORES = 0,            /* rows x outputs; a vector for two classes */
    HK_LOGISTIC_PROBABILITIES = 1,     /* rows x classes */
    HK_LOGISTIC_LOG_PROBABILITIES = 2, /* rows x classes */
    HK_LOGISTIC_LABELS = 3             /* int32: the first of a row's likeliest classes */
} hk_logistic_output;

/* Computes in float64 if the data or `coef` is read as that, else in float32. Blocks, to refuse a
 * row that is not finite. */
HK_API hk_status hk_logistic_predict(hk_stream *stream, hk_array *data, hk_array *coef,
                                     hk_array *intercept, hk_logistic_output output,
                                     hk_array **result);

/* The steps of a fit, for rows that are split into shards:
 *
 *   once:            create each shard and one solver, all with the same `n_classes`
 *   until finished:  evaluate each shard at the solver's point, add their sums, and step
 *
 * Points and sums are plain arrays, so they can travel between devices and processes. */
typedef struct hk_logistic_shard hk_logistic_shard;

/* Uses the options about the rows; `balance_classes` sees only this shard's. There may be no rows.
 * The shard keeps `data`, so do not change its elements. */
HK_API hk_status hk_logistic_shard_create(hk_stream *stream, hk_array *data, hk_array *labels,
                                          const hk_logistic_options *options,
                                          hk_logistic_shard **shard);
HK_API hk_logistic_shard *hk_logistic_shard_retain(hk_logistic_shard *shard);
HK_API void hk_logistic_shard_release(hk_logistic_shard *shard);

/* `point` is outputs x (features + 1): each output's coefficients, then its intercept. `sums` is a
 * float64 vector: the gradient of the rows' weighted loss in that order, then that loss, then their
 * weight. It has no penalty, and sums merge by elementwise addition. Does not block. */
HK_API hk_status hk_logistic_shard_evaluate(hk_logistic_shard *shard, hk_stream *stream,
                                            hk_array *point, hk_array **sums);

/* L-BFGS, or OWL-QN under an L1 penalty. Use one from one thread at a time. */
typedef struct hk_logistic_solver hk_logistic_solver;

/* Uses `n_classes`, which must be set, and the options about the model and the solver. */
HK_API hk_status hk_logistic_solver_create(hk_stream *stream, int64_t features,
                                           const hk_logistic_options *options,
                                           hk_logistic_solver **solver);
HK_API hk_logistic_solver *hk_logistic_solver_retain(hk_logistic_solver *solver);
HK_API void hk_logistic_solver_release(hk_logistic_solver *solver);

/* The float64 point to evaluate next. It is read-only, and no step changes it. */
HK_API hk_status hk_logistic_solver_point(hk_logistic_solver *solver, hk_array **point);

/* Takes the sums of all shards at that point, and moves it. Waits for the device once. */
HK_API hk_status hk_logistic_solver_step(hk_logistic_solver *solver, hk_stream *stream,
                                         hk_array *sums, bool *finished);

/* The best model so far, in float32 or float64. `stats` is as in hk_logistic_regression. */
HK_API hk_status hk_logistic_solver_result(hk_logistic_solver *solver, hk_stream *stream,
                                           hk_dtype dtype, hk_array **coef, hk_array **intercept,
                                           hk_logistic_stats *stats);

#endif
