/* The messages for arguments that a kernel cannot take. */
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "core/argument.h"

static void append_parameter(hk_text *text, hk_kernel *kernel, size_t index) {
    const hk_parameter *parameter = &kernel->signature->parameters[index];
    if (parameter->kind == HK_PARAMETER_SIZED) {
        hk_text_appendf(text, "parameter %zu (%" PRIu32 " bytes)", index + 1, parameter->size);
        return;
    }
    const char *name = hk_kernel_parameter_details(kernel, index)->name;
    hk_text_appendf(text, "parameter %zu", index + 1);
    if (name && *name) hk_text_appendf(text, ", `%s`", name);
    hk_text_appendf(text, " (%s)", parameter->type);
}

static void append_number(hk_text *text, hk_number number) {
    if (number.kind == HK_NUMBER_INTEGER && number.negative)
        hk_text_appendf(text, "%" PRId64, (int64_t)number.bits);
    else if (number.kind == HK_NUMBER_INTEGER)
        hk_text_appendf(text, "%" PRIu64, number.bits);
    else if (number.kind == HK_NUMBER_REAL)
        hk_text_appendf(text, "%g", number.real);
    else if (number.kind == HK_NUMBER_COMPLEX)
        hk_text_appendf(text, "%g%+gj", number.real, number.imaginary);
}

static void append_argument(hk_text *text, const hk_arg *arg) {
    const char *dtype = hk_dtype_name(arg->dtype) ? hk_dtype_name(arg->dtype) : "unknown";
    bool is_array = arg->kind == HK_ARG_POINTER || arg->kind == HK_ARG_HOST;
    if (arg->kind == HK_ARG_INT) {
        hk_text_appendf(text, "the integer %" PRId64, arg->value.i);
    } else if (arg->kind == HK_ARG_UINT) {
        hk_text_appendf(text, "the integer %" PRIu64, arg->value.u);
    } else if (arg->kind == HK_ARG_REAL) {
        hk_text_appendf(text, "the float %g", arg->value.f);
    } else if (arg->kind == HK_ARG_SCALAR && hk_dtype_size(arg->dtype) <= sizeof arg->value) {
        hk_text_appendf(text, "the %s ", dtype);
        append_number(text, hk_number_read(arg->dtype, &arg->value));
    } else if (arg->kind == HK_ARG_POINTER && !arg->value.u && arg->dtype == HK_VOID) {
        hk_text_append(text, "a null pointer");
    } else if (is_array && arg->layout) {
        hk_text_appendf(text, "an array of %" PRIu64 "-byte records", arg->layout->size);
    } else if (is_array) {
        hk_text_appendf(text, "an array of %s", arg->dtype == HK_VOID ? "raw bytes" : dtype);
    } else if (arg->kind == HK_ARG_BYTES && arg->layout) {
        hk_text_appendf(text, "a record of %" PRIu64 " bytes", arg->size);
    } else if (arg->kind == HK_ARG_BYTES) {
        hk_text_appendf(text, "%" PRIu64 " bytes of %s", arg->size,
                        arg->dtype == HK_VOID ? "raw data" : dtype);
    } else {
        hk_text_append(text, "this argument");
    }
}

void hk_set_refusal(const hk_binding *binding, const char *format, ...) {
    hk_text text = {0};
    hk_text_appendf(&text, "%s: ", binding->kernel->attributes.name);
    append_parameter(&text, binding->kernel, binding->index);
    hk_text_append(&text, " cannot take ");
    append_argument(&text, binding->arg);
    hk_text_append(&text, ": ");
    va_list arguments;
    va_start(arguments, format);
    hk_text_vappendf(&text, format, arguments);
    va_end(arguments);
    hk_set_error("%s", hk_text_string(&text));
    hk_text_free(&text);
}

hk_status hk_refuse_argument_count(hk_kernel *kernel, size_t arg_count) {
    size_t wanted = kernel->signature->parameter_count;
    hk_text text = {0};
    hk_text_appendf(&text, "%s takes %zu argument%s but got %zu", kernel->attributes.signature,
                    wanted, wanted == 1 ? "" : "s", arg_count);
    if (arg_count < wanted) {
        hk_text_append(&text, ": nothing is given for ");
        append_parameter(&text, kernel, arg_count);
    }
    hk_set_error("%s", hk_text_string(&text));
    hk_text_free(&text);
    return HK_ERROR_TYPE;
}
