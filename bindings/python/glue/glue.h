/* What the Python package needs from C beyond the public API. cffi reads this header. */
#ifndef HK_PYTHON_GLUE_H
#define HK_PYTHON_GLUE_H

#include <hotkiln/hotkiln.h>

/* For the autotuner. */
#include "../../../runtime/jit/notes.h"

/* For the package libKMCUDA, which shares this extension so that a process has one runtime. */
#include "../../kmcuda/adapter.h"

/* Adds to hotkiln._native the functions that take or give Python objects, which cffi cannot. */
bool hk_python_attach(void);

/* hk_kernel_launch with untyped pointers, for which cffi takes `bytes` with no conversion. */
hk_status hk_python_launch(hk_kernel *kernel, hk_stream *stream, const void *options,
                           const void *args, size_t arg_count);

/* An hk_release_callback for what _native.hold_owner returned. */
void hk_python_release_owner(void *owner);

#endif
