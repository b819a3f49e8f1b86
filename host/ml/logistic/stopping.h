/* When a fit ends, and whether it has converged. docs/logistic.md gives the rules. */
#ifndef HK_ML_LOGISTIC_STOPPING_H
#define HK_ML_LOGISTIC_STOPPING_H

#include <hotkiln/logistic.h>

enum { HK_RECENT_ITERATIONS = 10 };

typedef struct hk_stopping {
    double tol;
    int64_t max_iter;
    bool is_smooth;
    int64_t first_within_tol; /* iteration; -1 before */
    int64_t last_record;      /* the iteration with the least objective */
    double record;
    double decreases[HK_RECENT_ITERATIONS];
} hk_stopping;

typedef enum hk_outcome { HK_UNFINISHED, HK_CONVERGED, HK_NOT_CONVERGED } hk_outcome;

hk_stopping hk_stopping_start(const hk_logistic_options *options, bool is_smooth);

/* At the start, and after each iteration, which lowered the objective by `decrease`. */
hk_outcome hk_stopping_judge(hk_stopping *stopping, const hk_logistic_progress *now,
                             double decrease);

/* When rounding hides every way downhill. */
hk_outcome hk_stopping_stalled(const hk_stopping *stopping, const hk_logistic_progress *now);

#endif
