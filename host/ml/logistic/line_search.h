/* Choosing how far to move along a direction, one trial at a time. */
#ifndef HK_ML_LOGISTIC_LINE_SEARCH_H
#define HK_ML_LOGISTIC_LINE_SEARCH_H

#include <stdbool.h>

/* The objective along the straight line from the start to a trial point. The slopes are by the
 * share of that line. */
typedef struct hk_trial {
    double change;
    double first_slope;
    double last_slope;
} hk_trial;

typedef struct hk_line_mark {
    double length;
    double change;
    double slope; /* by length */
} hk_line_mark;

typedef struct hk_line_search {
    bool only_shortens; /* for a path that bends where coefficients reach 0 */
    int trials;
    double length; /* to try next */
    hk_line_mark too_short;
    hk_line_mark too_long; /* its length is 0 until there is one */
} hk_line_search;

typedef enum hk_verdict { HK_TRIAL_ACCEPTED, HK_TRIAL_REJECTED, HK_SEARCH_FAILED } hk_verdict;

static inline hk_line_search hk_line_search_start(bool only_shortens) {
    return (hk_line_search){.only_shortens = only_shortens, .length = 1};
}

/* Puts a better estimate in the place of a `change` that is mostly rounding error. */
hk_trial hk_trial_denoise(hk_trial trial, double objective);

hk_verdict hk_line_search_judge(hk_line_search *search, hk_trial trial);

#endif
