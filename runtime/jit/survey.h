/* Guesses about a source, made before it is preprocessed. A wrong one costs a second compile. */
#ifndef HK_JIT_SURVEY_H
#define HK_JIT_SURVEY_H

#include "jit/request.h"
#include "jit/standard.h"

/* The extern "C" kernels, with their namespaces: "ns::axpy", or "ns::axpy(float a, int n)". */
void hk_survey_c_kernels(const hk_request *request, bool with_parameters, hk_list *kernels);

/* From the source, its headers and its flags. */
hk_status hk_survey_own_names(const hk_request *request, hk_own_names *own);

/* The source, with its constants outside functions made constexpr. NULL if there is
 * no memory. */
char *hk_with_constexpr_constants(const char *source);

#endif
