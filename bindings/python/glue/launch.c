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

/* `given` has the parameters of launch_quickly from ARGUMENTS on. Gives a status, or None. */
static PyObject *launch(PyObject *packers, hk_kernel *kernel, hk_stream *stream,
                        PyObject *const *given) {
    hk_launch_options options;
    hk_arg args[MOST_ARGUMENTS];
    Py_ssize_t count = PyTuple_Size(given[ARGUMENTS]);
    bool is_usual = count <= MOST_ARGUMENTS && read_options(given, &options);
    for (Py_ssize_t i = 0; is_usual && i < count; i++)
        is_usual = read_argument(packers, PyTuple_GetItem(given[ARGUMENTS], i), &args[i]);
    if (PyErr_Occurred()) return NULL;
    if (!is_usual) return Py_NewRef(Py_None);

    PyThreadState *thread = PyEval_SaveThread();
    hk_status status = hk_kernel_launch(kernel, stream, &options, args, (size_t)count);
    PyEval_RestoreThread(thread);
    return PyLong_FromLong(status);
}

static PyObject *launch_quickly(PyObject *Py_UNUSED(module), PyObject *const *given,
                                Py_ssize_t given_count) {
    if (given_count != PARAMETER_COUNT)
        return PyErr_Format(PyExc_TypeError, "launch_quickly takes %d arguments", PARAMETER_COUNT);
    return launch(given[PACKERS], PyLong_AsVoidPtr(given[KERNEL]), PyLong_AsVoidPtr(given[STREAM]),
                  given);
}

/* A base class that takes a call with `grid` and `block` alone, since a __call__ in Python costs as
 * much as all of the above. */
typedef struct launcher {
    PyObject_HEAD PyObject *packers;
    hk_kernel *kernel;
    hk_stream *stream;
} launcher;

/* Kept for the life of the process. */
static PyObject *grid_name, *block_name, *call_name, *zero, *messages;

static int start_launcher(PyObject *object, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    launcher *self = (launcher *)object;
    PyObject *packers = NULL;
    unsigned long long kernel = 0;
    unsigned long long stream = 0;
    if (!PyArg_ParseTuple(args, "O!KK", &PyDict_Type, &packers, &kernel, &stream)) return -1;
    Py_XDECREF(self->packers);
    self->packers = Py_NewRef(packers);
    self->kernel = (hk_kernel *)(uintptr_t)kernel;
    self->stream = (hk_stream *)(uintptr_t)stream;
    return 0;
}

static void destroy_launcher(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_XDECREF(((launcher *)self)->packers);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

/* 1 if it has launched, 0 if the call is left to Python, and -1 with an exception. */
static int try_launching(launcher *self, PyObject *args, PyObject *keywords) {
    if (!self->packers || !keywords || PyDict_Size(keywords) != 2) return 0;
    PyObject *const given[PARAMETER_COUNT] = {[ARGUMENTS] = args,
                                              [GRID] = PyDict_GetItem(keywords, grid_name),
                                              [BLOCK] = PyDict_GetItem(keywords, block_name),
                                              [SHARED] = zero,
                                              [COOPERATIVE] = Py_False};
    if (!given[GRID] || !given[BLOCK]) return 0;
    PyObject *status = launch(self->packers, self->kernel, self->stream, given);
    if (!status) return -1;
    const bool is_quiet = status != Py_None && !PyLong_AsLong(status) && !PyList_Size(messages);
    PyObject *verdict = is_quiet
                            ? Py_NewRef(Py_True)
                            : PyObject_CallMethod((PyObject *)self, "_is_settled", "O", status);
    const int outcome = verdict ? verdict == Py_True : -1;
    Py_XDECREF(verdict);
    Py_DECREF(status);
    return outcome;
}

static PyObject *call_launcher(PyObject *self, PyObject *args, PyObject *keywords) {
    const int outcome = try_launching((launcher *)self, args, keywords);
    if (outcome) return outcome > 0 ? Py_NewRef(Py_None) : NULL;
    PyObject *general = PyObject_GetAttr(self, call_name);
    PyObject *result = general ? PyObject_Call(general, args, keywords) : NULL;
    Py_XDECREF(general);
    return result;
}

static PyType_Slot launcher_slots[] = {
    {Py_tp_doc, "Launcher(packers, kernel, stream). Its subclass has _is_settled and _call."},
    {Py_tp_init, start_launcher},
    {Py_tp_dealloc, destroy_launcher},
    {Py_tp_call, call_launcher},
    {0},
};

static PyType_Spec launcher_spec = {.name = "hotkiln._native.Launcher",
                                    .basicsize = sizeof(launcher),
                                    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                                    .slots = launcher_slots};

static PyMethodDef methods[] = {
    {"launch_quickly", (PyCFunction)(void (*)(void))launch_quickly, METH_FASTCALL,
     "(packers, kernel, stream, args, grid, block, shared, cooperative) -> status or None"},
    {0},
};

int hk_python_add_launch(PyObject *module) {
    grid_name = PyUnicode_InternFromString("grid");
    block_name = PyUnicode_InternFromString("block");
    call_name = PyUnicode_InternFromString("_call");
    zero = PyLong_FromLong(0);
    messages = PyObject_GetAttrString(module, "messages");
    if (!grid_name || !block_name || !call_name || !zero || !messages) return -1;
    PyObject *type = PyType_FromSpec(&launcher_spec);
    const int failed = PyModule_AddObjectRef(module, "Launcher", type);
    Py_XDECREF(type);
    return failed ? -1 : PyModule_AddFunctions(module, methods);
}
