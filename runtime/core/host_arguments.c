#include "core/host_arguments.h"

#include <stdlib.h>

typedef struct hk_host_array {
    char *start;
    uint64_t size;
    size_t index; /* of the argument */
    bool written;
    hk_buffer *buffer;
    uint64_t offset;
} host_array;

static uintptr_t start_of(const host_array *array) { return (uintptr_t)array->start; }
static uintptr_t end_of(const host_array *array) { return start_of(array) + array->size; }

static int compare_starts(const void *a, const void *b) {
    return (start_of(a) > start_of(b)) - (start_of(a) < start_of(b));
}

static hk_status collect(hk_host_arguments *hosts, const hk_signature *signature,
                         const hk_arg *args) {
    hosts->arrays = calloc(signature->parameter_count, sizeof(host_array));
    if (!hosts->arrays) return hk_fail_host_memory();
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const hk_parameter *parameter = &signature->parameters[i];
        if (args[i].kind != HK_ARG_HOST || !hk_takes_address(parameter)) continue;
        hosts->arrays[hosts->count++] =
            (host_array){.start = (char *)args[i].value.host,
                         .size = args[i].size,
                         .index = i,
                         .written = hk_access_of(parameter, &args[i]) == HK_ACCESS_WRITE};
    }
    qsort(hosts->arrays, hosts->count, sizeof(host_array), compare_starts);
    return HK_OK;
}

/* Uploads `arrays[0]` and all that overlap it, directly or through each other. */
static hk_status upload_group(hk_stream *stream, host_array *arrays, size_t count, size_t *taken) {
    enum { WIDEST_ALIGNMENT = 16 };
    hk_status status = HK_OK;
    hk_buffer *buffer = NULL;
    uintptr_t start = start_of(arrays);
    uintptr_t end = end_of(arrays);
    for (*taken = 1; *taken < count && start_of(&arrays[*taken]) < end; ++*taken)
        if (end_of(&arrays[*taken]) > end) end = end_of(&arrays[*taken]);
    /* Views at different offsets are only sure to be aligned where the host has them. */
    uint64_t padding = start_of(&arrays[*taken - 1]) == start ? 0 : start % WIDEST_ALIGNMENT;
    HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE, padding + end - start, &buffer));
    HK_TRY(hk_buffer_upload(stream, buffer, padding, arrays->start, end - start));
    for (size_t i = 0; i < *taken; i++) {
        arrays[i].buffer = hk_buffer_retain(buffer);
        arrays[i].offset = padding + start_of(&arrays[i]) - start;
    }
done:
    hk_buffer_release(buffer);
    return status;
}

hk_status hk_host_arguments_upload(hk_host_arguments *hosts, hk_kernel *kernel, hk_stream *stream,
                                   const hk_arg *args, hk_slot *slots) {
    hk_status status = HK_OK;
    HK_TRY(collect(hosts, kernel->signature, args));
    for (size_t first = 0, taken = 0; first < hosts->count; first += taken)
        HK_TRY(upload_group(stream, &hosts->arrays[first], hosts->count - first, &taken));
    for (size_t i = 0; i < hosts->count; i++) {
        const host_array *array = &hosts->arrays[i];
        const hk_binding binding = hk_binding_of(kernel, args, array->index);
        slots[array->index].words[0] = hk_buffer_address(array->buffer) + array->offset;
        HK_TRY(hk_check_alignment(&binding, slots[array->index].words[0]));
    }
done:
    return status;
}

hk_status hk_host_arguments_download(const hk_host_arguments *hosts, hk_stream *stream) {
    hk_status status = HK_OK;
    uintptr_t copied_up_to = 0;
    for (size_t i = 0; i < hosts->count; i++) {
        const host_array *array = &hosts->arrays[i];
        if (!array->written || end_of(array) <= copied_up_to) continue;
        HK_TRY(hk_buffer_download(stream, array->buffer, array->offset, array->size, array->start));
        copied_up_to = end_of(array);
    }
done:
    return status;
}

void hk_host_arguments_free(hk_host_arguments *hosts) {
    for (size_t i = 0; i < hosts->count; i++) hk_buffer_release(hosts->arrays[i].buffer);
    free(hosts->arrays);
    *hosts = (hk_host_arguments){0};
}
