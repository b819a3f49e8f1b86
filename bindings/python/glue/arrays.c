/* The part of Array that owns its hk_array, and the quick path of pointwise operators. With cffi,
 * wrapping a result costs as much as the launch. Whatever is unusual is left to Python. */
#include "methods.h"

#include <hotkiln/pointwise.h>
#include <math.h>

enum { MOST_OPERANDS = 8 };

typedef struct array_object {
    PyObject_HEAD hk_array *array;
    bool is_record;
} array_object;

/* Set once by attach_arrays, and kept for the life of the process. */
static PyTypeObject *array_type;
static PyObject *current_streams; /* by a device's address, its CurrentStream */
static PyObject *scalar_codes;    /* by the type of a NumPy scalar, its hk_dtype */
static PyObject *check;
static PyObject *messages;
static PyObject *item_name;
static PyObject *stream_name;
static PyObject *address_name;

static void destroy_array(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyThreadState *thread = PyEval_SaveThread();
    hk_array_release(((array_object *)self)->array);
    PyEval_RestoreThread(thread);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

/* Takes over the reference. */
static PyObject *wrap(hk_array *array, bool is_record) {
    array_object *object = (array_object *)PyType_GenericAlloc(array_type, 0);
    if (!object) {
        hk_array_release(array);
        return NULL;
    }
    object->array = array;
    object->is_record = is_record;
    return (PyObject *)object;
}

static PyObject *wrap_array(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned long long address = 0;
    int is_record = 0;
    if (!PyArg_ParseTuple(args, "Kp", &address, &is_record)) return NULL;
    return wrap(hk_array_retain((hk_array *)(uintptr_t)address), is_record);
}

static PyObject *get_pointer(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromVoidPtr(((array_object *)self)->array);
}

static hk_array *array_of_numbers(PyObject *object) {
    const array_object *array = (const array_object *)object;
    return Py_TYPE(object) == array_type && !array->is_record ? array->array : NULL;
}

static hk_operand integer_operand(PyObject *object) {
    int overflow = 0;
    int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow) return hk_operand_int(value);
    uint64_t large = PyLong_AsUnsignedLongLong(object);
    if (!PyErr_Occurred()) return hk_operand_uint(large);
    PyErr_Clear();
    double rounded = PyLong_AsDouble(object);
    if (PyErr_Occurred()) rounded = copysign(INFINITY, overflow);
    PyErr_Clear();
    return (hk_operand){.kind = HK_OPERAND_HUGE_INT, .real = rounded};
}

static bool read_number(PyObject *object, hk_operand *operand) {
    if (PyFloat_CheckExact(object))
        *operand = hk_operand_real(PyFloat_AsDouble(object));
    else if (PyLong_CheckExact(object))
        *operand = integer_operand(object);
    else if (PyBool_Check(object))
        *operand = hk_operand_bool(object == Py_True);
    else if (PyComplex_CheckExact(object))
        *operand =
            hk_operand_complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
    else
        return false;
    return true;
}

/* If it gives false, an error may be set. */
static bool read_operand(PyObject *object, hk_operand *operand) {
    *operand = hk_operand_array(array_of_numbers(object));
    if (operand->array || read_number(object, operand)) return true;
    PyObject *code = PyDict_GetItemWithError(scalar_codes, (PyObject *)Py_TYPE(object));
    PyObject *number = code ? PyObject_CallMethodObjArgs(object, item_name, NULL) : NULL;
    bool is_read = number && read_number(number, operand);
    if (is_read) operand->dtype = (hk_dtype)PyLong_AsLong(code);
    Py_XDECREF(number);
    return is_read;
}

static PyObject *pack_operands(PyObject *Py_UNUSED(module), PyObject *const *given,
                               Py_ssize_t count) {
    PyObject *packed = PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(hk_operand));
    for (Py_ssize_t i = 0; packed && i < count; i++) {
        if (read_operand(given[i], (hk_operand *)PyByteArray_AsString(packed) + i)) continue;
        Py_DECREF(packed);
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    }
    return packed;
}

/* A new reference to the thread's Stream, or NULL, with no error if the device is not yet known. */
static PyObject *current_stream(const hk_array *array) {
    PyObject *device = PyLong_FromVoidPtr(hk_array_get_info(array)->device);
    PyObject *current = device ? PyDict_GetItemWithError(current_streams, device) : NULL;
    Py_XDECREF(device);
    return current ? PyObject_GetAttr(current, stream_name) : NULL;
}

/* Raises for a failure, and passes on the library's messages. */
static bool conclude(hk_status status) {
    if (status == HK_OK && !PyList_Size(messages)) return true;
    PyObject *none = PyObject_CallFunction(check, "i", (int)status);
    Py_XDECREF(none);
    return none != NULL;
}

static PyObject *apply_quickly(PyObject *Py_UNUSED(module), PyObject *const *given,
                               Py_ssize_t given_count) {
    hk_operand operands[MOST_OPERANDS];
    Py_ssize_t count = given_count - 2;
    if (count < 1 || count > MOST_OPERANDS) return Py_NewRef(Py_None);
    const hk_operator *op = PyLong_AsVoidPtr(given[0]);
    hk_array *out = array_of_numbers(given[1]);
    const hk_array *placed = out;
    bool is_usual = op && (out || given[1] == Py_None);
    for (Py_ssize_t i = count - 1; is_usual && i >= 0; i--) {
        is_usual = read_operand(given[2 + i], &operands[i]);
        if (is_usual && operands[i].array) placed = operands[i].array;
    }
    PyObject *stream = is_usual && placed ? current_stream(placed) : NULL;
    PyObject *address = stream ? PyObject_GetAttr(stream, address_name) : NULL;
    if (!address) {
        Py_XDECREF(stream);
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    }

    hk_stream *handle = PyLong_AsVoidPtr(address);
    hk_array *result = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    hk_status status = hk_pointwise(handle, op, operands, (size_t)count, out, &result);
    PyEval_RestoreThread(thread);
    Py_DECREF(address);
    Py_DECREF(stream);
    bool has_succeeded = conclude(status);
    if (has_succeeded && !out) return wrap(result, false);
    hk_array_release(result);
    return has_succeeded ? Py_NewRef(given[1]) : NULL;
}

static PyObject *attach_arrays(PyObject *module, PyObject *args) {
    PyObject *type = NULL;
    if (!PyArg_ParseTuple(args, "O!O!O!O", &PyType_Type, &type, &PyDict_Type, &scalar_codes,
                          &PyDict_Type, &current_streams, &check))
        return NULL;
    array_type = (PyTypeObject *)Py_NewRef(type);
    Py_INCREF(current_streams);
    Py_INCREF(scalar_codes);
    Py_INCREF(check);
    messages = PyObject_GetAttrString(module, "messages");
    item_name = PyUnicode_InternFromString("item");
    stream_name = PyUnicode_InternFromString("stream");
    address_name = PyUnicode_InternFromString("_address");
    return messages && item_name && stream_name && address_name ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {
    {"attach_arrays", attach_arrays, METH_VARARGS, "(Array, scalar_codes, current_streams, check)"},
    {"wrap_array", wrap_array, METH_VARARGS, "(address, is_record) -> an Array that retains it"},
    {"pack_operands", (PyCFunction)(void (*)(void))pack_operands, METH_FASTCALL,
     "(*operands) -> a bytearray of hk_operand, or None if any is unusual"},
    {"apply_quickly", (PyCFunction)(void (*)(void))apply_quickly, METH_FASTCALL,
     "(operator, out, *operands) -> the result or None"},
    {0},
};

int hk_python_add_arrays(PyObject *module) {
    static PyGetSetDef attributes[] = {{"_pointer", get_pointer, NULL, NULL, NULL}, {0}};
    PyType_Slot slots[] = {{Py_tp_dealloc, (void *)destroy_array}, {Py_tp_getset, attributes}, {0}};
    PyType_Spec spec = {"hotkiln._native.ArrayOwner", sizeof(array_object), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    PyObject *type = PyType_FromSpec(&spec);
    int result = type ? PyModule_AddObjectRef(module, "ArrayOwner", type) : -1;
    Py_XDECREF(type);
    return result == 0 ? PyModule_AddFunctions(module, methods) : -1;
}
