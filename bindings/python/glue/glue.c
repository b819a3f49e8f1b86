#include "methods.h"

#include "driver/locks.h"
#include "glue.h"

bool hk_python_attach(void) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *module = PyImport_ImportModule("hotkiln._native");
    bool attached = module && hk_python_add_callbacks(module) == 0 &&
                    hk_python_add_exchange(module) == 0 && hk_python_add_launch(module) == 0 &&
                    hk_python_add_arrays(module) == 0;
    Py_XDECREF(module);
    if (!attached) PyErr_WriteUnraisable(NULL);
    /* Python exits without joining its daemon threads. */
    (void)Py_AtExit(hk_nvrtc_close);
    PyGILState_Release(gil);
    return attached;
}

hk_status hk_python_launch(hk_kernel *kernel, hk_stream *stream, const void *options,
                           const void *args, size_t arg_count) {
    return hk_kernel_launch(kernel, stream, options, args, arg_count);
}
