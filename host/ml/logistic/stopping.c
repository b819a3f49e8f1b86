#include "ml/logistic/stopping.h"

#include <math.h>

/* A gradient within tol can leave the objective far from where another solver stops by the same
 * test. So the fit goes on until the gradient or the recent progress is within this share of tol.
 */
static const double MARGIN = 0.01;

/* A fit that rounding ends has converged if it meets the default tol, whatever was asked. */
static const double STALLED_TOL = 1e-4, STALLED_PROGRESS = 1e-9;

hk_stopping hk_stopping_start(const hk_logistic_options *options, bool is_smooth) {
    return (hk_stopping){.tol = options->tol,
                         .max_iter = options->max_iter,
                         .is_smooth = is_smooth,
                         .first_within_tol = -1,
                         .record = INFINITY};
}

hk_outcome hk_stopping_stalled(const hk_stopping *stopping, const hk_logistic_progress *now) {
    return now->gradient <= fmax(stopping->tol, STALLED_TOL) ? HK_CONVERGED : HK_NOT_CONVERGED;
}

/* Relative to the objective; infinite until there have been enough iterations. */
static double recent_progress(const hk_stopping *stopping, const hk_logistic_progress *now) {
    double sum = 0;
    for (int i = 0; i < HK_RECENT_ITERATIONS; i++) sum += stopping->decreases[i];
    return now->iteration < HK_RECENT_ITERATIONS ? INFINITY : sum / now->objective;
}

/* With no L1 penalty, scikit-learn takes about the same steps, and first meets tol at about the
 * same iteration. Half as many again are well past that; a fifth does once max_iter is near. */
static bool is_past_peer(const hk_stopping *stopping, int64_t iteration) {
    const int64_t first = stopping->first_within_tol;
    const bool is_near_end = iteration >= stopping->max_iter - stopping->max_iter / 5;
    return stopping->is_smooth && iteration >= first + (is_near_end ? first / 5 : first / 2 + 5);
}

hk_outcome hk_stopping_judge(hk_stopping *stopping, const hk_logistic_progress *now,
                             double decrease) {
    const int64_t iteration = now->iteration;
    const bool is_within_tol = now->gradient <= stopping->tol;
    stopping->decreases[iteration % HK_RECENT_ITERATIONS] = decrease;
    if (is_within_tol && stopping->first_within_tol < 0) stopping->first_within_tol = iteration;
    if (now->objective < stopping->record) {
        stopping->record = now->objective;
        stopping->last_record = iteration;
    }

    const double progress = recent_progress(stopping, now);
    if (is_within_tol && (fmin(now->gradient, progress) <= MARGIN * stopping->tol ||
                          is_past_peer(stopping, iteration)))
        return HK_CONVERGED;
    if (iteration - stopping->last_record >= HK_RECENT_ITERATIONS && progress <= STALLED_PROGRESS)
        return hk_stopping_stalled(stopping, now);
    return iteration < stopping->max_iter ? HK_UNFINISHED : HK_NOT_CONVERGED;
}
