/* The parts of hotkiln._native that use Python's C API. Each returns -1 on failure. */
#ifndef HK_PYTHON_METHODS_H
#define HK_PYTHON_METHODS_H

#include <Python.h>

int hk_python_add_arrays(PyObject *module);
int hk_python_add_callbacks(PyObject *module);
int hk_python_add_exchange(PyObject *module);
int hk_python_add_launch(PyObject *module);

#endif
