#include "ml/logistic/line_search.h"

#include <math.h>

/* The strong Wolfe conditions, with the constants and the patience that scikit-learn's solver has.
 */
static const double LEAST_DECREASE = 1e-3, MOST_SLOPE = 0.9;
enum { MOST_TRIALS = 50, TRIALS_BEFORE_ANY_DECREASE_DOES = 12 };

/* A relative change of the objective that float32 scores blur. */
static const double BLUR = 1e-6;

/* The objective is convex, so its change lies between the two slopes. Slopes keep their accuracy
 * long after differences of the loss have lost theirs, and a short line is almost a parabola. */
hk_trial hk_trial_denoise(hk_trial trial, double objective) {
    const double middle = (trial.first_slope + trial.last_slope) / 2;
    const double bend = trial.last_slope - trial.first_slope;
    /* A line that is far too long ends almost straight, so its change is near the last slope. */
    const bool is_possible = fabs(trial.change - middle) <= 0.6 * bend;
    if (isfinite(trial.change) && (bend <= BLUR * objective || !is_possible)) trial.change = middle;
    return trial;
}

/* The minimum of the cubic through both, kept away from them. */
static double interpolate(hk_line_mark low, hk_line_mark high) {
    const double span = high.length - low.length;
    const double bend = low.slope + high.slope - 3 * (high.change - low.change) / span;
    const double root = sqrt(bend * bend - low.slope * high.slope);
    const double share = 1 - (high.slope + root - bend) / (high.slope - low.slope + 2 * root);
    return low.length + span * (isfinite(share) ? fmin(0.9, fmax(0.02, share)) : 0.1);
}

/* Where the slope would reach 0, within limits. */
static double extrapolate(hk_line_mark earlier, hk_line_mark later) {
    const double rise = later.slope - earlier.slope;
    const double share = rise > 0 ? fmin(4, fmax(1.1, -later.slope / rise)) : 4;
    return later.length + share * (later.length - earlier.length);
}

hk_verdict hk_line_search_judge(hk_line_search *search, hk_trial trial) {
    const bool descends = trial.first_slope < 0;
    const bool decreases = descends && trial.change <= LEAST_DECREASE * trial.first_slope;
    const bool flattens = fabs(trial.last_slope) <= MOST_SLOPE * -trial.first_slope;
    search->trials++;
    if (decreases &&
        (flattens || search->only_shortens || search->trials >= TRIALS_BEFORE_ANY_DECREASE_DOES))
        return HK_TRIAL_ACCEPTED;
    const bool may_turn_downhill = search->only_shortens && trial.first_slope > 0;
    if (search->trials >= MOST_TRIALS || !(descends || may_turn_downhill)) return HK_SEARCH_FAILED;

    const double length = search->length;
    const hk_line_mark here = {length, trial.change, trial.last_slope / length};
    if (!search->too_short.length) search->too_short.slope = trial.first_slope / length;
    const hk_line_mark earlier = search->too_short;
    *(decreases && here.slope < 0 ? &search->too_short : &search->too_long) = here;
    search->length = !descends                 ? length / 2
                     : search->too_long.length ? interpolate(search->too_short, search->too_long)
                                               : extrapolate(earlier, here);
    return HK_TRIAL_REJECTED;
}
