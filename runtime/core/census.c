#include "core/census.h"

#include <stdlib.h>

#include "core/buffer.h"
#include "core/device.h"

enum { MOST_HELD_BUFFERS = 1024, HELD_SHARE_OF_MEMORY = 16, BUFFER_ALIGNMENT = 256 };

static void append(hk_buffer_list *list, hk_buffer *buffer) {
    buffer->older = list->newest;
    buffer->newer = NULL;
    *(list->newest ? &list->newest->newer : &list->oldest) = buffer;
    list->newest = buffer;
    list->count++;
    list->bytes += buffer->size;
}

static void take_out(hk_buffer_list *list, const hk_buffer *buffer) {
    *(buffer->older ? &buffer->older->newer : &list->oldest) = buffer->newer;
    *(buffer->newer ? &buffer->newer->older : &list->newest) = buffer->older;
    list->count--;
    list->bytes -= buffer->size;
}

void hk_census_add(hk_buffer *buffer) {
    hk_census *census = &buffer->device->census;
    pthread_mutex_lock(&census->lock);
    append(&census->live, buffer);
    pthread_mutex_unlock(&census->lock);
}

static void free_held_above(hk_census *census, size_t most_buffers, uint64_t most_bytes) {
    for (;;) {
        pthread_mutex_lock(&census->lock);
        const bool is_over = census->freed.count > most_buffers || census->freed.bytes > most_bytes;
        hk_buffer *oldest = is_over ? census->freed.oldest : NULL;
        if (oldest) take_out(&census->freed, oldest);
        pthread_mutex_unlock(&census->lock);
        if (!oldest) return;
        hk_buffer_free(oldest);
    }
}

void hk_census_retire(hk_buffer *buffer) {
    hk_census *census = &buffer->device->census;
    const uint64_t most_bytes = buffer->device->properties.total_memory / HELD_SHARE_OF_MEMORY;
    const bool is_held = atomic_load(&census->watchers) && buffer->size <= most_bytes;
    pthread_mutex_lock(&census->lock);
    take_out(&census->live, buffer);
    if (is_held) append(&census->freed, buffer);
    pthread_mutex_unlock(&census->lock);
    if (is_held)
        free_held_above(census, MOST_HELD_BUFFERS, most_bytes);
    else
        hk_buffer_free(buffer);
}

void hk_census_free_held(hk_device *device) { free_held_above(&device->census, 0, 0); }

void hk_census_watch(hk_device *device) { atomic_fetch_add(&device->census.watchers, 1); }

void hk_census_unwatch(hk_device *device) {
    if (atomic_fetch_sub(&device->census.watchers, 1) == 1) hk_census_free_held(device);
}

hk_status hk_regions_add(hk_regions *regions, check_region region) {
    hk_status status =
        hk_reserve(&regions->items, &regions->capacity, regions->count + 1, sizeof region);
    if (status == HK_OK && region.end > region.begin) regions->items[regions->count++] = region;
    return status;
}

static hk_status add_list(hk_regions *regions, const hk_buffer_list *list, bool is_freed) {
    hk_status status = HK_OK;
    for (const hk_buffer *each = list->oldest; each && status == HK_OK; each = each->newer)
        status = hk_regions_add(regions, (check_region){each->address, each->address + each->size,
                                                        -each->size % BUFFER_ALIGNMENT, is_freed});
    return status;
}

hk_status hk_regions_add_buffers(hk_regions *regions, hk_device *device) {
    hk_census *census = &device->census;
    pthread_mutex_lock(&census->lock);
    hk_status status = add_list(regions, &census->live, false);
    if (status == HK_OK) status = add_list(regions, &census->freed, true);
    pthread_mutex_unlock(&census->lock);
    return status;
}

static int compare_begins(const void *a, const void *b) {
    const check_region *first = a;
    const check_region *second = b;
    return (first->begin > second->begin) - (first->begin < second->begin);
}

void hk_regions_tidy(hk_regions *regions) {
    if (!regions->count) return;
    qsort(regions->items, regions->count, sizeof *regions->items, compare_begins);
    check_region *last = regions->items;
    for (const check_region *next = last + 1; next < regions->items + regions->count; next++) {
        if (next->begin >= last->end) {
            *++last = *next;
            continue;
        }
        if (next->end >= last->end + last->padding) last->padding = next->padding;
        if (next->end > last->end) last->end = next->end;
        last->is_freed |= next->is_freed;
    }
    regions->count = (size_t)(last - regions->items) + 1;
}
