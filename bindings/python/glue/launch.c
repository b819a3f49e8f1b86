/* The quick path of a launch. Packing in Python, and cffi's conversions, cost nearly as much as
 * the driver's own call. Whatever is unusual is left to Python, which words the errors. */
#include "methods.h"

#include <hotkiln/launch.h>

enum { MOST_ARGUMENTS = 64 };
enum { PACKERS, KERNEL, STREAM, ARGUMENTS, GRID, BLOCK, SHARED, COOPERATIVE, PARAMETER_COUNT };

static bool read_integer(PyObject *object, int64_t *value) {
    int overflow = 0;
    if (!PyLong_CheckExact(object)) return false;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow;
}

/* Programs often compute a grid with NumPy's integers. */
static bool read_extent(PyObject *object, int64_t *extent) {
    if (PyLong_Check(object)) return read_integer(object, extent);
    PyObject *integer = PyNumber_Index(object);
    bool is_read = integer && read_integer(integer, extent);
    Py_XDECREF(integer);
    if (!integer) PyErr_Clear();
    return is_read;
}

static bool read_extents(PyObject *object, int64_t extents[3]) {
    if (!PyTuple_CheckExact(object)) return read_integer(object, &extents[0]);
    Py_ssize_t count = PyTuple_Size(object);
    bool is_read = count >= 1 && count <= 3;
    for (Py_ssize_t axis = 0; is_read && axis < count; axis++)
        is_read = read_extent(PyTuple_GetItem(object, axis), &extents[axis]);
    return is_read;
}

static bool read_options(PyObject *const *given, hk_launch_options *options) {
    int64_t shared = 0;
    hk_launch_options_init(options);
    if (!read_integer(given[SHARED], &shared) || shared < 0) return false;
    options->shared = (uint64_t)shared;
    options->cooperative = given[COOPERATIVE] == Py_True;
    return PyBool_Check(given[COOPERATIVE]) && read_extents(given[GRID], options->grid) &&
           read_extents(given[BLOCK], options->block);
}

/* `packers` maps a type to a function that gives the bytes of an hk_arg. */
static bool read_argument(PyObject *packers, PyObject *object, hk_arg *arg) {
    if (PyLong_CheckExact(object)) {
        *arg = hk_arg_int(0);
        return read_integer(object, &arg->value.i);
    }
    if (PyFloat_CheckExact(object)) {
        *arg = hk_arg_real(PyFloat_AsDouble(object));
        return true;
    }
    PyObject *packer = PyDict_GetItemWithError(packers, (PyObject *)Py_TYPE(object));
    PyObject *packed = packer ? PyObject_CallFunctionObjArgs(packer, object, NULL) : NULL;
    bool is_read = packed && PyBytes_Size(packed) == (Py_ssize_t)sizeof *arg;
    if (is_read) memcpy(arg, PyBytes_AsString(packed), sizeof *arg);
    Py_XDECREF(packed);
    return is_read;
}

static PyObject *launch_quickly(PyObject *Py_UNUSED(module), PyObject *const *given,
                                Py_ssize_t given_count) {
    if (given_count != PARAMETER_COUNT)
        return PyErr_Format(PyExc_TypeError, "launch_quickly takes %d arguments", PARAMETER_COUNT);
    hk_launch_options options;
    hk_arg args[MOST_ARGUMENTS];
    Py_ssize_t count = PyTuple_Size(given[ARGUMENTS]);
    hk_kernel *kernel = PyLong_AsVoidPtr(given[KERNEL]);
    hk_stream *stream = PyLong_AsVoidPtr(given[STREAM]);
    bool is_usual = count <= MOST_ARGUMENTS && read_options(given, &options);
    for (Py_ssize_t i = 0; is_usual && i < count; i++)
        is_usual = read_argument(given[PACKERS], PyTuple_GetItem(given[ARGUMENTS], i), &args[i]);
    if (PyErr_Occurred()) return NULL;
    if (!is_usual) return Py_NewRef(Py_None);

    PyThreadState *thread = PyEval_SaveThread();
    hk_status status = hk_kernel_launch(kernel, stream, &options, args, (size_t)count);
    PyEval_RestoreThread(thread);
    return PyLong_FromLong(status);
}

static PyMethodDef methods[] = {
    {"launch_quickly", (PyCFunction)(void (*)(void))launch_quickly, METH_FASTCALL,
     "(packers, kernel, stream, args, grid, block, shared, cooperative) -> status or None"},
    {0},
};

int hk_python_add_launch(PyObject *module) { return PyModule_AddFunctions(module, methods); }
