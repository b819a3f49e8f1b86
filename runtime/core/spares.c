#include "core/spares.h"

#include "core/buffer.h"
#include "core/device.h"

/* Checked mode holds freed buffers back, so that nothing else gets their addresses. */
static bool may_keep(const hk_device *device, uint64_t size) {
    return device->spares.is_enabled && size <= HK_LARGEST_SPARE &&
           !atomic_load(&device->census.watchers);
}

/* Needs the lock. */
static hk_buffer *take_out(hk_spares *spares, size_t place) {
    hk_buffer *buffer = spares->buffers[place];
    for (spares->count--; place < spares->count; place++)
        spares->buffers[place] = spares->buffers[place + 1];
    return buffer;
}

hk_buffer *hk_spares_offer(hk_buffer *buffer) {
    hk_spares *spares = &buffer->device->spares;
    if (!may_keep(buffer->device, buffer->size) || buffer->usage.reader_count) return buffer;
    pthread_mutex_lock(&spares->lock);
    hk_buffer *evicted = spares->count == HK_MOST_SPARES ? take_out(spares, 0) : NULL;
    spares->buffers[spares->count++] = buffer;
    pthread_mutex_unlock(&spares->lock);
    return evicted;
}

hk_buffer *hk_spares_take(const hk_stream *stream, uint64_t size) {
    hk_spares *spares = &stream->device->spares;
    hk_buffer *found = NULL;
    if (!may_keep(stream->device, size)) return NULL;
    pthread_mutex_lock(&spares->lock);
    for (size_t place = spares->count; !found && place-- > 0;)
        if (spares->buffers[place]->size == size && spares->buffers[place]->usage.writer == stream)
            found = take_out(spares, place);
    pthread_mutex_unlock(&spares->lock);
    return found;
}

hk_buffer *hk_spares_take_any(hk_device *device) {
    hk_spares *spares = &device->spares;
    pthread_mutex_lock(&spares->lock);
    hk_buffer *buffer = spares->count ? take_out(spares, spares->count - 1) : NULL;
    pthread_mutex_unlock(&spares->lock);
    return buffer;
}
