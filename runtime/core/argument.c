/* The conversion table. docs/c-api.md states it in words. */
#include "core/argument.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "core/buffer.h"
#include "core/device.h"
#include "core/layout.h"

/* No access needs more, so an address that has it needs no look at its struct. */
enum { WIDEST_ALIGNMENT = 16 };

static bool is_byte(hk_dtype dtype) { return dtype == HK_INT8 || dtype == HK_UINT8; }
static bool is_untyped(const hk_arg *arg) { return arg->dtype == HK_VOID && !arg->layout; }

static hk_number number_of(const hk_arg *arg) {
    size_t size = hk_dtype_size(arg->dtype);
    if (arg->kind == HK_ARG_INT) return hk_number_from_int(arg->value.i);
    if (arg->kind == HK_ARG_UINT)
        return (hk_number){.kind = HK_NUMBER_INTEGER, .bits = arg->value.u};
    if (arg->kind == HK_ARG_REAL) return (hk_number){.kind = HK_NUMBER_REAL, .real = arg->value.f};
    if (arg->kind == HK_ARG_SCALAR) return hk_number_read(arg->dtype, &arg->value);
    if (arg->kind == HK_ARG_BYTES && !arg->layout && arg->size == size)
        return hk_number_read(arg->dtype, arg->value.host);
    return (hk_number){.kind = HK_NUMBER_NONE};
}

static hk_status bind_number(const hk_binding *binding, const hk_number *number, hk_dtype dtype,
                             hk_slot *slot) {
    hk_status status = hk_number_write(number, dtype, slot);
    if (status == HK_OK) return HK_OK;
    if (number->kind == HK_NUMBER_NONE) return hk_refuse(binding, status, "it takes a number");
    if (status == HK_ERROR_TYPE)
        return hk_refuse(binding, status, "%s",
                         number->kind == HK_NUMBER_REAL
                             ? "a float is never rounded to an integer, so convert it first"
                             : "it has no imaginary part");
    if (hk_number_kind_of(dtype) != HK_NUMBER_INTEGER)
        return hk_refuse(binding, status, "it overflows %s", hk_dtype_name(dtype));
    int64_t lowest = 0;
    uint64_t highest = 0;
    hk_integer_range(dtype, &lowest, &highest);
    return hk_refuse(binding, status, "it is out of the range of %s, %" PRId64 " to %" PRIu64,
                     hk_dtype_name(dtype), lowest, highest);
}

/* The argument's bytes as they are, which must be as many as the parameter's. */
static hk_status bind_bytes(const hk_binding *binding, void **value) {
    const hk_arg *arg = binding->arg;
    bool is_inline = arg->kind == HK_ARG_SCALAR;
    uint64_t size = is_inline ? hk_dtype_size(arg->dtype) : arg->size;
    if (size != binding->parameter->size)
        return hk_refuse(binding, HK_ERROR_TYPE, "it takes %" PRIu32 " bytes, not %" PRIu64,
                         binding->parameter->size, size);
    *value = (void *)(is_inline ? &arg->value : arg->value.host);
    return HK_OK;
}

/* The type that a plain number takes when only its size is known; HK_VOID if there is none. */
static hk_dtype dtype_of_size(const hk_number *number, uint32_t size) {
    bool is_real = number->kind == HK_NUMBER_REAL;
    switch (size) {
    case 1: return is_real ? HK_VOID : number->negative ? HK_INT8 : HK_UINT8;
    case 2: return is_real ? HK_FLOAT16 : number->negative ? HK_INT16 : HK_UINT16;
    case 4: return is_real ? HK_FLOAT32 : number->negative ? HK_INT32 : HK_UINT32;
    case 8: return is_real ? HK_FLOAT64 : number->negative ? HK_INT64 : HK_UINT64;
    default: return HK_VOID;
    }
}

static hk_status bind_scalar(const hk_binding *binding, hk_slot *slot, void **value) {
    const hk_arg *arg = binding->arg;
    hk_dtype dtype = binding->parameter->dtype;
    bool is_exact = arg->kind == HK_ARG_SCALAR && arg->dtype == dtype && dtype != HK_BOOL;
    if (is_exact || (arg->kind == HK_ARG_BYTES && is_untyped(arg)))
        return bind_bytes(binding, value);
    hk_number number = number_of(arg);
    bool takes_either_sign = binding->parameter->is_plain_char || binding->parameter->is_enum;
    if (takes_either_sign && number.kind == HK_NUMBER_INTEGER)
        dtype = dtype_of_size(&number, binding->parameter->size);
    return bind_number(binding, &number, dtype, slot);
}

static hk_status check_layout(const hk_binding *binding, hk_wanted_layout wanted) {
    const hk_arg *arg = binding->arg;
    if (!arg->layout) {
        if (hk_layout_is_made_of(wanted, arg->dtype)) return HK_OK;
        return hk_refuse(binding, HK_ERROR_TYPE, "it takes records with the struct's fields");
    }
    if (hk_layouts_match(wanted, arg->layout, NULL)) return HK_OK;
    hk_text why = {0};
    (void)hk_layouts_match(wanted, arg->layout, &why);
    hk_set_refusal(binding, "%s", hk_text_string(&why));
    hk_text_free(&why);
    return HK_ERROR_TYPE;
}

/* Compares the argument's elements with the parameter's: what it points to, or itself. */
static hk_status check_element(const hk_binding *binding) {
    const hk_parameter *parameter = binding->parameter;
    const hk_arg *arg = binding->arg;
    if (is_untyped(arg)) return HK_OK;
    if (parameter->is_record) {
        if (arg->dtype == HK_UINT8 && !arg->layout) return HK_OK;
        const hk_parameter_details *details =
            hk_kernel_parameter_details(binding->kernel, binding->index);
        if (!details->layout) return HK_OK;
        return check_layout(binding,
                            (hk_wanted_layout){details->layout, details->takes_either_sign});
    }
    if (parameter->dtype == HK_VOID) return HK_OK;
    if (!arg->layout && arg->dtype == parameter->dtype) return HK_OK;
    if (!arg->layout && parameter->is_plain_char && is_byte(arg->dtype)) return HK_OK;

    /* A vector type is a struct of its lanes: float2 matches complex64, and a record of x and y. */
    const hk_field lanes = {.count = parameter->lanes, .dtype = parameter->dtype};
    const hk_layout vector = {lanes.count * hk_dtype_size(lanes.dtype), 1, &lanes};
    const hk_wanted_layout wanted = {&vector, &parameter->is_plain_char};
    if (arg->layout) return check_layout(binding, wanted);
    if (parameter->lanes > 1 && hk_layout_is_made_of(wanted, arg->dtype)) return HK_OK;
    return hk_refuse(binding, HK_ERROR_TYPE,
                     "it takes %s, so convert the array or change the kernel",
                     hk_dtype_name(parameter->dtype));
}

static hk_status bind_struct(const hk_binding *binding, hk_slot *slot, void **value) {
    const hk_parameter *parameter = binding->parameter;
    const hk_arg *arg = binding->arg;
    /* CUDA's complex types are float2 and double2. */
    bool is_pair = !parameter->is_record && parameter->lanes == 2;
    if (is_pair && (parameter->dtype == HK_FLOAT32 || parameter->dtype == HK_FLOAT64)) {
        hk_number number = number_of(arg);
        hk_dtype dtype = parameter->dtype == HK_FLOAT32 ? HK_COMPLEX64 : HK_COMPLEX128;
        if (number.kind == HK_NUMBER_COMPLEX) return bind_number(binding, &number, dtype, slot);
    }
    if (arg->kind != HK_ARG_BYTES && arg->kind != HK_ARG_HOST && arg->kind != HK_ARG_SCALAR)
        return hk_refuse(binding, HK_ERROR_TYPE, "it takes a struct by value, from the host");
    hk_status status = check_element(binding);
    return status == HK_OK ? bind_bytes(binding, value) : status;
}

hk_status hk_check_alignment(const hk_binding *binding, uint64_t address) {
    uint32_t alignment = binding->parameter->alignment;
    if (address % WIDEST_ALIGNMENT == 0) return HK_OK;
    if (!alignment && binding->parameter->is_record)
        alignment = hk_kernel_parameter_details(binding->kernel, binding->index)->alignment;
    if (!alignment || address % alignment == 0) return HK_OK;
    return hk_refuse(binding, HK_ERROR_VALUE,
                     "its address, 0x%" PRIx64 ", is not aligned to %" PRIu32 " bytes", address,
                     alignment);
}

static hk_status bind_device_memory(const hk_binding *binding, hk_slot *slot) {
    const hk_arg *arg = binding->arg;
    const hk_buffer *buffer = arg->buffer;
    const hk_device *device = binding->kernel->module->device;
    if (buffer && buffer->device != device)
        return hk_refuse(binding, HK_ERROR_VALUE, "it is on %s but the kernel is on %s",
                         buffer->device->id, device->id);
    if (buffer && !hk_buffer_has_range(buffer, arg->value.u - buffer->address, arg->size))
        return hk_refuse(binding, HK_ERROR_VALUE, "it does not lie inside its buffer");
    slot->words[0] = arg->value.u;
    return hk_check_alignment(binding, arg->value.u);
}

static hk_status bind_raw_address(const hk_binding *binding, hk_slot *slot) {
    const hk_arg *arg = binding->arg;
    if (arg->kind != HK_ARG_BYTES || !(arg->flags & HK_ARG_RAW) || arg->size != sizeof *slot->words)
        return hk_refuse(binding, HK_ERROR_TYPE, "it takes an array, a null pointer or an address");
    memcpy(slot->words, arg->value.host, sizeof *slot->words);
    return HK_OK;
}

static hk_status bind_pointer(const hk_binding *binding, hk_slot *slot) {
    const hk_arg *arg = binding->arg;
    if (arg->kind == HK_ARG_POINTER || arg->kind == HK_ARG_HOST) {
        hk_status status = check_element(binding);
        if (status != HK_OK) return status;
        if ((arg->flags & HK_ARG_READ_ONLY) && !binding->parameter->is_const)
            return hk_refuse(binding, HK_ERROR_VALUE,
                             "it is read-only, so make the pointer const or pass a copy");
        return arg->kind == HK_ARG_POINTER ? bind_device_memory(binding, slot) : HK_OK;
    }
    hk_number address = number_of(arg);
    if (address.kind != HK_NUMBER_INTEGER || arg->dtype == HK_BOOL)
        return bind_raw_address(binding, slot);
    if (address.negative) return hk_refuse(binding, HK_ERROR_VALUE, "an address is never negative");
    slot->words[0] = address.bits;
    return hk_check_alignment(binding, address.bits);
}

static hk_status bind_sized(const hk_binding *binding, hk_slot *slot, void **value) {
    const hk_arg *arg = binding->arg;
    if (arg->kind == HK_ARG_SCALAR || arg->kind == HK_ARG_BYTES) return bind_bytes(binding, value);
    if (arg->kind == HK_ARG_POINTER || arg->kind == HK_ARG_HOST) {
        if (!hk_takes_address(binding->parameter))
            return hk_refuse(binding, HK_ERROR_TYPE, "a pointer has 8 bytes");
        return arg->kind == HK_ARG_POINTER ? bind_device_memory(binding, slot) : HK_OK;
    }
    hk_number number = number_of(arg);
    hk_dtype dtype = dtype_of_size(&number, binding->parameter->size);
    if (dtype == HK_VOID) return hk_refuse(binding, HK_ERROR_TYPE, "no such number has that size");
    return bind_number(binding, &number, dtype, slot);
}

static hk_status check_descriptor(const hk_binding *binding) {
    const hk_arg *arg = binding->arg;
    bool is_on_host = arg->kind == HK_ARG_BYTES || arg->kind == HK_ARG_HOST;
    if (arg->kind < HK_ARG_INT || arg->kind > HK_ARG_HOST || arg->dtype > HK_COMPLEX128 ||
        (arg->kind == HK_ARG_SCALAR && (arg->dtype == HK_VOID || arg->dtype == HK_COMPLEX128)))
        return hk_refuse(binding, HK_ERROR_VALUE, "no hk_arg has kind %d and dtype %d", arg->kind,
                         arg->dtype);
    if (is_on_host && arg->size && !arg->value.host)
        return hk_refuse(binding, HK_ERROR_VALUE, "its data is NULL");
    if (is_on_host && arg->size > (uint64_t)PTRDIFF_MAX)
        return hk_refuse(binding, HK_ERROR_VALUE, "its size overflows");
    if (arg->flags & HK_ARG_STRIDED)
        return hk_refuse(binding, HK_ERROR_VALUE,
                         "it is not contiguous in C order, so pass a contiguous copy");
    return HK_OK;
}

hk_status hk_bind(const hk_binding *binding, hk_slot *slot, void **value) {
    hk_status status = check_descriptor(binding);
    if (status != HK_OK) return status;
    *value = slot;
    switch (binding->parameter->kind) {
    case HK_PARAMETER_POINTER: return bind_pointer(binding, slot);
    case HK_PARAMETER_SCALAR: return bind_scalar(binding, slot, value);
    case HK_PARAMETER_STRUCT: return bind_struct(binding, slot, value);
    default: return bind_sized(binding, slot, value);
    }
}
