/* NVRTC's log, made ready for the user. */
#ifndef HK_JIT_LOG_H
#define HK_JIT_LOG_H

#include "jit/request.h"

/* Appends it as UTF-8, without the warnings that the user cannot act on. */
void hk_append_tidy_log(hk_text *text, const char *log, const hk_request *request);

#endif
