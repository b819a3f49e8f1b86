/* Guesses about a source, made before it is preprocessed. A wrong one costs a second compile. */
#ifndef HK_JIT_SURVEY_H
#define HK_JIT_SURVEY_H

#include "jit/request.h"

/* The extern "C" kernels, with their namespaces: "ns::axpy". */
void hk_survey_c_kernels(const hk_request *request, hk_list *kernels);

/* The names of the standard headers that the source or its flags define for themselves. */
hk_status hk_survey_own_names(const hk_request *request, hk_list *names);

/* The source, with its constants outside functions made constexpr. NULL if there is
 * no memory. */
char *hk_with_constexpr_constants(const char *source);

#endif
