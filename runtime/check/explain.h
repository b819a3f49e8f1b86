/* From a checked launch's report to the error that the user reads. */
#ifndef HK_CHECK_EXPLAIN_H
#define HK_CHECK_EXPLAIN_H

#include "check/plan.h"
#include "jit/signature.h"

/* An argument that came with its extent. */
typedef struct hk_extent {
    check_bounds bounds;
    bool is_given;
} hk_extent;

typedef struct hk_outcome {
    const hk_plan *plan;
    hk_program *program; /* the kernel's */
    const hk_signature *signature;
    const int64_t *grid;
    const int64_t *block;
    const hk_extent *arguments;
    const check_report *report;
    const check_bounds *published;
    const check_region *regions;
    unsigned region_count;
} hk_outcome;

/* For a report that has a fault. Gives HK_ERROR_KERNEL_FAULT. */
hk_status hk_explain(const hk_outcome *outcome);

/* Makes the fault the thread's error, with the text of its lines and its variable's own name. */
hk_status hk_word_fault(const hk_plan *plan, const hk_fault *fault, const char *remark);

/* A variable's name in the source; NULL if it has none. */
const char *hk_variable_name(const char *symbol, hk_arena *arena);

#endif
