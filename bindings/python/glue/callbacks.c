/* The library's callbacks. They are C, since Python code in a callback can lose a KeyboardInterrupt
 * or set off finalisers that call back into the library. Text waits in the list _native.messages
 * until the call has returned. */
#include "methods.h"

#include <string.h>

#include "glue.h"

enum { PRINTED_TEXT = -1 }; /* in place of an hk_log_level */

static PyObject *messages;
static unsigned long main_thread;

/* What a signal handler raised. Only the main thread touches it. */
static struct { PyObject *type, *value, *traceback; } raised;

typedef struct python_entry {
    PyGILState_STATE gil;
    int was_collecting;
} python_entry;

static python_entry enter_python(void) {
    python_entry entry = {.gil = PyGILState_Ensure()};
    entry.was_collecting = PyGC_Disable();
    return entry;
}

static void leave_python(python_entry entry) {
    if (entry.was_collecting) PyGC_Enable();
    PyGILState_Release(entry.gil);
}

static void post_message(int level, const char *text, size_t size) {
    if (!Py_IsInitialized()) return;
    python_entry entry = enter_python();
    PyObject *message = Py_BuildValue("(iy#)", level, text, (Py_ssize_t)size);
    if (!message || PyList_Append(messages, message) != 0) PyErr_WriteUnraisable(NULL);
    Py_XDECREF(message);
    leave_python(entry);
}

static void post_log_line(hk_log_level level, const char *line, void *Py_UNUSED(user)) {
    post_message((int)level, line, strlen(line));
}

static void post_printed_text(const char *text, size_t size, void *Py_UNUSED(user)) {
    post_message(PRINTED_TEXT, text, size);
}

static int raise_again(void *Py_UNUSED(user)) {
    if (!raised.type) return 0;
    PyErr_Restore(raised.type, raised.value, raised.traceback);
    raised.type = raised.value = raised.traceback = NULL;
    return -1;
}

/* Runs Python's signal handlers. If one raises, the wait ends, and the interpreter raises the same
 * exception as soon as it has control again. */
static bool signal_handler_raised(void *Py_UNUSED(user)) {
    if (PyThread_get_thread_ident() != main_thread || !Py_IsInitialized()) return false;
    python_entry entry = enter_python();
    /* A foreign finaliser can get here while an exception is on its way up. */
    bool interrupted = !PyErr_Occurred() && PyErr_CheckSignals() != 0;
    if (interrupted) {
        PyErr_Fetch(&raised.type, &raised.value, &raised.traceback);
        (void)Py_AddPendingCall(raise_again, NULL);
    }
    leave_python(entry);
    return interrupted;
}

static PyObject *install_callbacks(PyObject *Py_UNUSED(module), PyObject *args) {
    if (!PyArg_ParseTuple(args, "k", &main_thread)) return NULL;
    hk_set_log_callback(post_log_line, NULL);
    hk_set_print_callback(post_printed_text, NULL);
    hk_set_interrupt_callback(signal_handler_raised, NULL);
    return Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"install_callbacks", install_callbacks, METH_VARARGS, "install_callbacks(main_thread_id)"},
    {0},
};

int hk_python_add_callbacks(PyObject *module) {
    if (!messages) messages = PyList_New(0);
    if (!messages || PyObject_SetAttrString(module, "messages", messages) != 0) return -1;
    if (PyModule_AddIntMacro(module, PRINTED_TEXT) != 0) return -1;
    return PyModule_AddFunctions(module, methods);
}
