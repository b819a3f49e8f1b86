/* Memory that changes hands: DLPack capsules, and Python objects that own a wrapped buffer. Each
 * transfer of ownership is one C call, so that no exception can come in the middle of it. */
#include "methods.h"

#include "array/dlpack.h"
#include "glue.h"

static const char *fresh_name(bool versioned) {
    return versioned ? "dltensor_versioned" : "dltensor";
}

static const char *used_name(bool versioned) {
    return versioned ? "used_dltensor_versioned" : "used_dltensor";
}

/* The tensor of a capsule that nobody has consumed; else NULL, with no exception. */
static void *fresh_tensor(PyObject *capsule, bool *versioned) {
    *versioned = PyCapsule_IsValid(capsule, fresh_name(true));
    if (!*versioned && !PyCapsule_IsValid(capsule, fresh_name(false))) return NULL;
    return PyCapsule_GetPointer(capsule, fresh_name(*versioned));
}

/* The deleter may end up in Python code, which must not see an exception that is being raised. */
static void delete_tensor(void *tensor, bool versioned) {
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyThreadState *thread = PyEval_SaveThread();
    if (versioned)
        ((dl_versioned *)tensor)->deleter(tensor);
    else
        ((dl_managed *)tensor)->deleter(tensor);
    PyEval_RestoreThread(thread);
    PyErr_Restore(type, value, traceback);
}

static void destroy_capsule(PyObject *capsule) {
    bool versioned = false;
    void *tensor = fresh_tensor(capsule, &versioned);
    if (tensor) delete_tensor(tensor, versioned);
}

static int read_address(PyObject *integer, void *address) {
    *(void **)address = PyLong_AsVoidPtr(integer);
    return !PyErr_Occurred();
}

static PyObject *to_capsule(PyObject *Py_UNUSED(module), PyObject *args) {
    void *array = NULL, *tensor = NULL;
    Py_ssize_t consumer = 0;
    int versioned = 0;
    if (!PyArg_ParseTuple(args, "O&np", read_address, &array, &consumer, &versioned)) return NULL;

    PyThreadState *thread = PyEval_SaveThread();
    hk_status status = hk_array_to_dlpack(array, consumer, versioned, &tensor);
    PyEval_RestoreThread(thread);
    if (status != HK_OK) return Py_BuildValue("iO", status, Py_None);

    PyObject *capsule = PyCapsule_New(tensor, fresh_name(versioned), destroy_capsule);
    if (!capsule) delete_tensor(tensor, versioned);
    return Py_BuildValue("iN", status, capsule);
}

static PyObject *from_capsule(PyObject *Py_UNUSED(module), PyObject *args) {
    void *stream = NULL;
    PyObject *capsule = NULL;
    bool versioned = false;
    if (!PyArg_ParseTuple(args, "O&O", read_address, &stream, &capsule)) return NULL;
    void *tensor = fresh_tensor(capsule, &versioned);
    if (!tensor)
        return PyErr_Format(PyExc_TypeError, "__dlpack__ gave %R, not an unused DLPack capsule",
                            capsule);

    hk_array *array = NULL;
    (void)PyCapsule_SetName(capsule, used_name(versioned));
    PyThreadState *thread = PyEval_SaveThread();
    hk_status status = hk_array_from_dlpack(stream, tensor, versioned, &array);
    PyEval_RestoreThread(thread);
    if (status != HK_OK) (void)PyCapsule_SetName(capsule, fresh_name(versioned));
    return Py_BuildValue("iN", status, PyLong_FromVoidPtr(array));
}

static PyObject *mark_copied(PyObject *Py_UNUSED(module), PyObject *capsule) {
    bool versioned = false;
    dl_versioned *tensor = fresh_tensor(capsule, &versioned);
    if (tensor && versioned) tensor->flags |= DL_IS_COPIED;
    return Py_NewRef(capsule);
}

static PyObject *hold_owner(PyObject *Py_UNUSED(module), PyObject *owner) {
    return PyLong_FromVoidPtr(Py_NewRef(owner));
}

void hk_python_release_owner(void *owner) {
    if (!Py_IsInitialized()) return;
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_DecRef(owner);
    PyGILState_Release(gil);
}

static PyMethodDef methods[] = {
    {"to_capsule", to_capsule, METH_VARARGS, "(array, consumer, versioned) -> (status, capsule)"},
    {"from_capsule", from_capsule, METH_VARARGS, "(stream, capsule) -> (status, array)"},
    {"mark_copied", mark_copied, METH_O, "(capsule) -> it, flagged as a copy if it has flags"},
    {"hold_owner", hold_owner, METH_O, "(object) -> the address of a new reference to it"},
    {0},
};

int hk_python_add_exchange(PyObject *module) { return PyModule_AddFunctions(module, methods); }
