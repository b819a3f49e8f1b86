/* The driver's own capture is not used. It cannot take the default stream, any thread can spoil it
 * by waiting for the device, and it knows nothing of buffers or checked mode. */
#include <string.h>

#include "core/buffer.h"
#include "core/context.h"
#include "core/graph.h"

hk_status hk_refuse_capture(const hk_stream *stream, const char *action) {
    if (!hk_is_capturing(stream)) return HK_OK;
    return hk_fail(HK_ERROR_VALUE,
                   "%s cannot be part of a graph, whose work has not run while it is captured: do "
                   "that before or after the capture",
                   action);
}

static hk_status add_use(hk_graph *graph, hk_buffer *buffer, hk_access access) {
    hk_status status = HK_OK;
    const uintptr_t key = (uintptr_t)buffer;
    hk_use *use = hk_map_get(&graph->uses_by_buffer, &key, sizeof key);
    if (!use) {
        use = hk_arena_alloc(&graph->arena, 1, sizeof *use);
        HK_REQUIRE_MEMORY(use);
        HK_TRY(hk_map_put(&graph->uses_by_buffer, &key, sizeof key, use));
        *use = (hk_use){hk_buffer_retain(buffer), HK_ACCESS_READ, graph->uses};
        graph->uses = use;
    }
    if (access == HK_ACCESS_WRITE && use->access != access) {
        use->access = access;
        atomic_fetch_add(&buffer->captured_writes, 1);
    }
done:
    return status;
}

static hk_status add_step(hk_graph *graph, const hk_step *step) {
    hk_status status = HK_OK;
    HK_REQUIRE(graph->step_count < HK_MOST_GRAPH_STEPS, HK_ERROR_VALUE,
               "a graph holds at most %d steps: capture one round of the loop, and replay that",
               HK_MOST_GRAPH_STEPS);
    HK_TRY(hk_reserve(&graph->steps, &graph->step_capacity, graph->step_count + 1, sizeof *step));
    graph->steps[graph->step_count++] = *step;
done:
    return status;
}

static void *copy_of(hk_graph *graph, const void *items, size_t count, size_t size) {
    void *copy = hk_arena_alloc(&graph->arena, count + 1, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

static hk_status add_launch(hk_graph *graph, const hk_launch *call) {
    hk_status status = HK_OK;
    const hk_parameter *parameters = call->kernel->signature->parameters;
    const size_t count = call->arg_count;
    const hk_launch kept = {.kernel = call->kernel,
                            .options = copy_of(graph, call->options, 1, sizeof *call->options),
                            .args = copy_of(graph, call->args, count, sizeof *call->args),
                            .arg_count = count,
                            .slots = copy_of(graph, call->slots, count, sizeof *call->slots),
                            .values = copy_of(graph, (void *)call->values, count, sizeof(void *))};
    HK_REQUIRE_MEMORY(kept.options && kept.args && kept.slots && kept.values);
    for (size_t i = 0; i < count; i++) {
        const hk_arg *arg = &call->args[i];
        kept.values[i] = copy_of(graph, call->values[i], parameters[i].size, 1);
        HK_REQUIRE_MEMORY(kept.values[i]);
        if (arg->kind == HK_ARG_POINTER && arg->buffer)
            HK_TRY(add_use(graph, arg->buffer, hk_access_of(&parameters[i], arg)));
    }
    HK_TRY(add_step(graph, &(hk_step){.launch = kept}));
    hk_kernel_retain(kept.kernel);
done:
    return status;
}

/* Takes the lock, also if it fails. */
static hk_status open_capture(hk_stream *stream, hk_graph **graph) {
    pthread_mutex_lock(&stream->device->streams.lock);
    *graph = atomic_load(&stream->capture);
    return *graph ? HK_OK : hk_fail(HK_ERROR_VALUE, "another thread ended the stream's capture");
}

static hk_status close_capture(hk_stream *stream, hk_status status) {
    pthread_mutex_unlock(&stream->device->streams.lock);
    return status;
}

hk_status hk_capture_launch(const hk_launch *call) {
    hk_graph *graph = NULL;
    const hk_status status = open_capture(call->stream, &graph);
    return close_capture(call->stream, status == HK_OK ? add_launch(graph, call) : status);
}

hk_status hk_capture_transfer(hk_stream *stream, const hk_transfer *transfer) {
    hk_status status = HK_OK;
    hk_graph *graph = NULL;
    HK_TRY(open_capture(stream, &graph));
    if (transfer->source) HK_TRY(add_use(graph, transfer->source, HK_ACCESS_READ));
    HK_TRY(add_use(graph, transfer->target, HK_ACCESS_WRITE));
    HK_TRY(add_step(graph, &(hk_step){.transfer = *transfer}));
done:
    return close_capture(stream, status);
}

hk_status hk_capture_use(hk_stream *stream, hk_buffer *buffer, hk_access access) {
    hk_graph *graph = NULL;
    const hk_status status = open_capture(stream, &graph);
    return close_capture(stream, status == HK_OK ? add_use(graph, buffer, access) : status);
}

hk_status hk_capture_spoil(hk_stream *stream, const char *action) {
    hk_graph *graph = NULL;
    if (open_capture(stream, &graph) == HK_OK) graph->spoiler = action;
    (void)close_capture(stream, HK_OK);
    (void)hk_refuse_capture(stream, action);
    return HK_ERROR_VALUE;
}

hk_graph *hk_capture_take(hk_stream *stream) {
    hk_graph *graph = atomic_exchange(&stream->capture, NULL);
    for (const hk_use *use = graph ? graph->uses : NULL; use; use = use->next)
        if (use->access == HK_ACCESS_WRITE) atomic_fetch_sub(&use->buffer->captured_writes, 1);
    return graph;
}

hk_status hk_stream_begin_capture(hk_stream *stream) {
    hk_status status = HK_OK;
    hk_graph *graph = NULL;
    hk_graph *none = NULL;
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_refuse_fork());
    HK_TRY(hk_graph_create(stream->device, &graph));
    HK_REQUIRE(atomic_compare_exchange_strong(&stream->capture, &none, graph), HK_ERROR_VALUE,
               "the stream is capturing already: end that capture, or use another stream");
done:
    if (status != HK_OK) hk_graph_release(graph);
    return status;
}

hk_status hk_stream_end_capture(hk_stream *stream, hk_graph **graph) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    hk_graph *captured = NULL;
    if (graph) *graph = NULL;
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_refuse_fork());
    pthread_mutex_lock(&stream->device->streams.lock);
    captured = hk_capture_take(stream);
    pthread_mutex_unlock(&stream->device->streams.lock);
    HK_REQUIRE(captured, HK_ERROR_VALUE, "the stream is not capturing: begin a capture first");
    if (!graph) goto done;
    HK_REQUIRE(!captured->spoiler, HK_ERROR_VALUE,
               "there is no graph, since %s was refused, perhaps in the middle of an operation: "
               "capture again without that",
               captured->spoiler);
    HK_TRY(hk_enter(stream->device, &scope));
    HK_TRY(hk_graph_instantiate(captured));
    *graph = hk_graph_retain(captured);
done:
    hk_graph_release(captured);
    hk_leave(&scope);
    return status;
}

bool hk_stream_is_capturing(const hk_stream *stream) { return stream && hk_is_capturing(stream); }
