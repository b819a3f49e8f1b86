/* L-BFGS and OWL-QN. The vectors are on the device; the host sees only their products. */
#include <hotkiln/views.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/callbacks.h"
#include "base/options.h"
#include "ml/logistic/curvature.h"
#include "ml/logistic/kernels.h"
#include "ml/logistic/line_search.h"
#include "ml/logistic/options.h"
#include "ml/logistic/stopping.h"

struct hk_logistic_solver {
    hk_refcount references;
    int64_t shape[2]; /* of a point */
    logistic_search search;
    hk_logistic_callback callback;
    void *user;
    double last_poll;

    hk_buffer *point; /* the best so far */
    hk_buffer *gradient;
    hk_buffer *trial;
    hk_buffer *trial_gradient;
    hk_buffer *history;
    hk_buffer *report;

    logistic_measures at_point;
    hk_logistic_progress progress;
    hk_curvature curvature;
    hk_line_search line;
    hk_stopping stopping;
    hk_outcome outcome;
    bool is_broken; /* a step failed half way */
    logistic_measures shares[LOGISTIC_MOST_SHARES];
};

static hk_status view_of(const hk_logistic_solver *solver, hk_buffer *point, bool read_only,
                         hk_array **view) {
    return hk_array_from_buffer(point, 0, HK_FLOAT64, 2, solver->shape, NULL, read_only, view);
}

static hk_status set_start(hk_logistic_solver *solver, hk_stream *stream,
                           const hk_logistic_options *options) {
    hk_status status = HK_OK;
    hk_array *whole = NULL, *coef = NULL, *intercept = NULL;
    const int64_t shape[] = {solver->shape[0], solver->shape[1] - 1};
    HK_TRY(view_of(solver, solver->point, false, &whole));
    if (options->initial_coef) {
        HK_TRY(
            hk_logistic_check_shape(stream, options->initial_coef, "the starting coef", 2, shape));
        HK_TRY(hk_slice(whole, 1, 0, -1, 1, &coef));
        HK_TRY(hk_array_assign(stream, coef, options->initial_coef));
    }
    if (options->initial_intercept) {
        HK_TRY(hk_logistic_check_shape(stream, options->initial_intercept, "the starting intercept",
                                       1, shape));
        HK_TRY(hk_slice_at(whole, 1, -1, &intercept));
        HK_TRY(hk_array_assign(stream, intercept, options->initial_intercept));
    }
done:
    hk_array_release(whole);
    hk_array_release(coef);
    hk_array_release(intercept);
    return status;
}

static int64_t share_count(const hk_logistic_solver *solver) {
    return hk_min(LOGISTIC_MOST_SHARES,
                  hk_ceil_div(solver->search.parameters, 2L * LOGISTIC_THREADS));
}

hk_status hk_logistic_solver_create(hk_stream *stream, int64_t features,
                                    const hk_logistic_options *options,
                                    hk_logistic_solver **solver) {
    hk_status status = HK_OK;
    hk_logistic_solver *made = NULL;
    hk_logistic_options read;
    HK_REQUIRE_ARG(solver);
    *solver = NULL;
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_logistic_options_read(options, &read));
    HK_TRY(hk_logistic_check_model(read.n_classes, features));

    made = calloc(1, sizeof *made);
    HK_REQUIRE_MEMORY(made);
    hk_refcount_init(&made->references);
    made->shape[0] = hk_logistic_outputs(read.n_classes);
    made->shape[1] = features + 1;
    made->search = (logistic_search){.l1 = read.l1_ratio / read.C,
                                     .l2 = (1 - read.l1_ratio) / read.C,
                                     .parameters = (unsigned)(made->shape[0] * made->shape[1]),
                                     .width = (unsigned)made->shape[1],
                                     .fits_intercept = read.fit_intercept};
    made->callback = read.progress;
    made->user = read.user;
    made->stopping = hk_stopping_start(&read, made->search.l1 == 0);

    const size_t size = made->search.parameters * sizeof(double);
    HK_TRY(hk_ml_allocate_zeroed(stream, size, &made->point));
    HK_TRY(hk_ml_allocate_zeroed(stream, size, &made->gradient));
    HK_TRY(hk_ml_allocate(stream, 1, size, &made->trial_gradient));
    HK_TRY(hk_ml_allocate(stream, LOGISTIC_SLOTS, 2 * size, &made->history));
    HK_TRY(hk_ml_allocate_zeroed(stream, (size_t)share_count(made) * sizeof(logistic_measures),
                                 &made->report));
    HK_TRY(set_start(made, stream, &read));
    made->trial = hk_buffer_retain(made->point);
    *solver = made;
    made = NULL;
done:
    hk_logistic_solver_release(made);
    return status;
}

hk_logistic_solver *hk_logistic_solver_retain(hk_logistic_solver *solver) {
    if (solver) hk_refcount_retain(&solver->references);
    return solver;
}

void hk_logistic_solver_release(hk_logistic_solver *solver) {
    if (!solver || !hk_refcount_release(&solver->references)) return;
    hk_buffer *const buffers[] = {solver->point,          solver->gradient, solver->trial,
                                  solver->trial_gradient, solver->history,  solver->report};
    for (size_t i = 0; i < HK_COUNT(buffers); i++) hk_buffer_release(buffers[i]);
    free(solver);
}

hk_status hk_logistic_solver_point(hk_logistic_solver *solver, hk_array **point) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(point);
    *point = NULL;
    HK_REQUIRE_ARG(solver);
    HK_TRY(view_of(solver, solver->outcome ? solver->point : solver->trial, true, point));
done:
    return status;
}

static logistic_search search_of(const hk_logistic_solver *solver) {
    logistic_search search = solver->search;
    search.trial_slot = solver->curvature.trial_slot;
    search.pairs = solver->curvature.pairs;
    return search;
}

static void add_share(logistic_measures *total, const logistic_measures *share) {
    total->penalty += share->penalty;
    total->slope += share->slope;
    total->gradient_square += share->gradient_square;
    total->gradient_max = fmax(total->gradient_max, share->gradient_max);
    for (int slot = 0; slot < LOGISTIC_SLOTS; slot++) {
        const logistic_products a = total->of_slot[slot], b = share->of_slot[slot];
        total->of_slot[slot] = (logistic_products){
            a.s_gradient + b.s_gradient, a.y_gradient + b.y_gradient, a.s_y + b.s_y, a.y_y + b.y_y};
    }
}

static hk_status measure(hk_logistic_solver *solver, hk_stream *stream, hk_array *given,
                         logistic_measures *trial) {
    hk_status status = HK_OK;
    hk_array *sums = NULL;
    const logistic_search search = search_of(solver);
    const int64_t shares = share_count(solver), size = (int64_t)search.parameters + 2;
    HK_TRY(hk_logistic_check_shape(stream, given, "sums", 1, &size));
    HK_TRY(hk_array_astype(stream, given, HK_FLOAT64, false, &sums));
    HK_TRY(hk_builtin_launch(stream, &hk_logistic_measure_family, (hk_variant){{0}},
                             (hk_geometry){shares * (search.pairs + 1), LOGISTIC_THREADS, 0},
                             HK_ARGS(HK_BY_VALUE(search), hk_arg_array(sums),
                                     hk_untyped(solver->point), hk_untyped(solver->gradient),
                                     hk_untyped(solver->trial), hk_untyped(solver->trial_gradient),
                                     hk_untyped(solver->history), hk_untyped(solver->report))));
    HK_TRY(hk_buffer_download(stream, solver->report, 0, hk_buffer_size(solver->report),
                              solver->shares));
    *trial = solver->shares[0];
    for (int64_t share = 1; share < shares; share++) add_share(trial, &solver->shares[share]);
    HK_REQUIRE(trial->weight > 0, HK_ERROR_VALUE, "all weights are zero: give some rows a weight");
done:
    hk_array_release(sums);
    return status;
}

static hk_status move(hk_logistic_solver *solver, hk_stream *stream) {
    hk_status status = HK_OK;
    const logistic_search search = search_of(solver);
    const logistic_direction direction =
        hk_curvature_direction(&solver->curvature, &solver->at_point, solver->line.length);
    hk_buffer *next = NULL;
    HK_TRY(hk_ml_allocate(stream, search.parameters, sizeof(double), &next));
    hk_buffer_release(solver->trial);
    solver->trial = next;
    HK_TRY(hk_builtin_launch(
        stream, &hk_logistic_move_family, (hk_variant){{0}},
        (hk_geometry){hk_ceil_div(search.parameters, LOGISTIC_THREADS), LOGISTIC_THREADS, 0},
        HK_ARGS(HK_BY_VALUE(search), HK_BY_VALUE(direction), hk_arg_real(solver->at_point.weight),
                hk_untyped(solver->point), hk_untyped(solver->gradient),
                hk_untyped(solver->history), hk_untyped(solver->trial))));
done:
    return status;
}

/* NaN if the gradient is not finite. */
static double objective_of(const logistic_measures *point) {
    return isfinite(point->gradient_square) ? point->loss / point->weight + point->penalty : NAN;
}

static void accept(hk_logistic_solver *solver, const logistic_measures *trial, double decrease) {
    hk_buffer *spare = solver->gradient;
    solver->gradient = solver->trial_gradient;
    solver->trial_gradient = spare;
    hk_buffer_release(solver->point);
    solver->point = hk_buffer_retain(solver->trial);
    solver->at_point = *trial;
    solver->progress.objective = objective_of(trial);
    solver->progress.gradient = trial->gradient_max;
    hk_curvature_learn(&solver->curvature, trial);
    solver->outcome = hk_stopping_judge(&solver->stopping, &solver->progress, decrease);
}

/* True if that ended an iteration. */
static bool judge(hk_logistic_solver *solver, const logistic_measures *trial) {
    const double objective = solver->progress.objective;
    const double bend = trial->of_slot[solver->curvature.trial_slot].s_y;
    const hk_trial line = hk_trial_denoise(
        (hk_trial){objective_of(trial) - objective, trial->slope, trial->slope + bend}, objective);
    const hk_verdict verdict = hk_line_search_judge(&solver->line, line);
    if (verdict == HK_TRIAL_REJECTED) return false;
    solver->line = hk_line_search_start(solver->search.l1 > 0);
    if (verdict == HK_TRIAL_ACCEPTED) {
        solver->progress.iteration++;
        accept(solver, trial, -line.change);
    } else if (solver->curvature.pairs) {
        solver->curvature.pairs = 0; /* try again, straight downhill */
    } else {
        solver->outcome = hk_stopping_stalled(&solver->stopping, &solver->progress);
    }
    return verdict == HK_TRIAL_ACCEPTED;
}

hk_status hk_logistic_solver_step(hk_logistic_solver *solver, hk_stream *stream, hk_array *sums,
                                  bool *finished) {
    hk_status status = HK_OK;
    logistic_measures trial;
    bool has_iterated = false;
    HK_REQUIRE_ARG(finished);
    *finished = false;
    HK_REQUIRE_ARG(solver);
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(sums);
    HK_REQUIRE(!solver->outcome && !solver->is_broken, HK_ERROR_VALUE,
               "the solver has finished or failed: take its result, or start a new one");
    HK_TRY(hk_ml_poll_now_and_then(&solver->last_poll));
    HK_TRY(measure(solver, stream, sums, &trial));
    if (solver->progress.evaluations) {
        solver->progress.evaluations++;
        has_iterated = judge(solver, &trial);
    } else {
        HK_REQUIRE(isfinite(objective_of(&trial)), HK_ERROR_VALUE,
                   "the loss or its gradient is not finite at the start: give finite starting "
                   "values, and scale data that is near the limit of its dtype");
        solver->progress.evaluations++;
        solver->line = hk_line_search_start(solver->search.l1 > 0);
        accept(solver, &trial, 0);
    }
    if (!solver->outcome) status = move(solver, stream);
    solver->is_broken = status != HK_OK;
    *finished = solver->outcome != HK_UNFINISHED;
    HK_TRY(status);
    HK_REQUIRE(!has_iterated || !solver->callback ||
                   !solver->callback(&solver->progress, solver->user),
               HK_ERROR_INTERRUPTED, "the progress callback cancelled logistic regression");
done:
    return status;
}

hk_status hk_logistic_solver_result(hk_logistic_solver *solver, hk_stream *stream, hk_dtype dtype,
                                    hk_array **coef, hk_array **intercept,
                                    hk_logistic_stats *stats) {
    hk_status status = HK_OK;
    hk_array *point = NULL;
    if (coef) *coef = NULL;
    if (intercept) *intercept = NULL;
    HK_REQUIRE_ARG(coef);
    HK_REQUIRE_ARG(intercept);
    HK_REQUIRE_ARG(solver);
    HK_TRY(hk_logistic_check_stats(stats));
    HK_REQUIRE(dtype == HK_FLOAT32 || dtype == HK_FLOAT64, HK_ERROR_TYPE,
               "the dtype of a model must be float32 or float64");
    HK_TRY(view_of(solver, solver->point, true, &point));
    HK_TRY(hk_logistic_split(stream, point, dtype, coef, intercept));
    const hk_logistic_progress *last = &solver->progress;
    const hk_logistic_stats full = {.objective = last->objective,
                                    .gradient = last->gradient,
                                    .n_iter = last->iteration,
                                    .evaluations = last->evaluations,
                                    .converged = solver->outcome == HK_CONVERGED};
    if (stats)
        hk_options_write(stats, stats->struct_size, &full, sizeof full);
    else if (solver->outcome == HK_NOT_CONVERGED)
        hk_log(HK_LOG_WARNING,
               "logistic regression did not converge in %" PRId64
               " iterations: raise max_iter, or scale the features",
               full.n_iter);
done:
    hk_array_release(point);
    return status;
}
