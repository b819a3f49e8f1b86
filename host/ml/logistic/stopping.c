#include "ml/logistic/stopping.h"

#include <math.h>

#include "builtin/builtin.h"

/* A gradient within tol can leave the objective far from where another solver stops by the same
 * test. So the fit goes on until the gradient or the recent progress is within this share of tol.
 */
static const double MARGIN = 0.01;

/* A fit that rounding ends has converged if it meets the default tol, whatever was asked. */
static const double STALLED_TOL = 1e-4, STALLED_PROGRESS = 1e-9;

/* For about so many iterations, scikit-learn's L-BFGS stays close to this one. Then rounding parts
 * them, and a fit that needs so long has flat stretches on which it only seems to have settled. */
enum { SHORT_FIT = 100 };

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

static bool is_near_end(const hk_stopping *stopping, int64_t iteration) {
    return iteration >= stopping->max_iter - stopping->max_iter / 5;
}

static bool has_settled(const hk_stopping *stopping, int64_t iteration, double progress) {
    return progress <= MARGIN * stopping->tol &&
           (!stopping->is_smooth || iteration <= SHORT_FIT || is_near_end(stopping, iteration));
}

/* With no L1 penalty, scikit-learn takes about the same steps, and first meets tol at about the
 * same iteration. As many again are well past that. A long fit makes do with a fifth once
 * max_iter is near, where it would warn. */
static bool is_past_peer(const hk_stopping *stopping, int64_t iteration) {
    const int64_t first = stopping->first_within_tol;
    const bool must_hurry = first > SHORT_FIT && is_near_end(stopping, iteration);
    return stopping->is_smooth && iteration >= first + (must_hurry ? first / 5 : hk_max(first, 5));
}

/* At max_iter, less is enough: scikit-learn would have stopped before, with no warning. The
 * gradient goes up and down, so it need not be within tol just now. */
static bool has_reached_peer(const hk_stopping *stopping, double progress) {
    const int64_t first = stopping->first_within_tol;
    return stopping->is_smooth && first >= 0 && first <= SHORT_FIT &&
           (progress <= stopping->tol / 10 || first + first / 5 <= stopping->max_iter);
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
    if (is_within_tol &&
        (now->gradient <= MARGIN * stopping->tol || has_settled(stopping, iteration, progress) ||
         is_past_peer(stopping, iteration)))
        return HK_CONVERGED;
    if (iteration - stopping->last_record >= HK_RECENT_ITERATIONS && progress <= STALLED_PROGRESS)
        return hk_stopping_stalled(stopping, now);
    if (iteration < stopping->max_iter) return HK_UNFINISHED;
    return has_reached_peer(stopping, progress) ? HK_CONVERGED : HK_NOT_CONVERGED;
}
