/* A graph's life, and its replay. */
#include "core/graph.h"

#include <stdlib.h>

#include "core/buffer.h"
#include "core/context.h"

hk_status hk_graph_create(hk_device *device, hk_graph **graph) {
    *graph = calloc(1, sizeof **graph);
    if (!*graph) return hk_fail_host_memory();
    hk_refcount_init(&(*graph)->references);
    pthread_mutex_init(&(*graph)->lock, NULL);
    (*graph)->device = device;
    return HK_OK;
}

hk_graph *hk_graph_retain(hk_graph *graph) {
    if (graph) hk_refcount_retain(&graph->references);
    return graph;
}

void hk_graph_release(hk_graph *graph) {
    if (!graph || hk_is_forked() || !hk_refcount_release(&graph->references)) return;
    if (graph->native) {
        hk_scope scope = {0};
        hk_enter_quietly(graph->device, &scope);
        (void)graph->device->driver->executable_destroy(graph->native); /* after its queued runs */
        hk_leave(&scope);
    }
    for (size_t i = 0; i < graph->step_count; i++) hk_kernel_release(graph->steps[i].launch.kernel);
    for (const hk_use *use = graph->uses; use; use = use->next) hk_buffer_release(use->buffer);
    hk_map_free(&graph->uses_by_buffer, NULL);
    hk_arena_free(&graph->arena);
    pthread_mutex_destroy(&graph->lock);
    free(graph->steps);
    free(graph);
}

hk_device *hk_graph_device(const hk_graph *graph) { return graph ? graph->device : NULL; }
size_t hk_graph_step_count(const hk_graph *graph) { return graph ? graph->step_count : 0; }

static hk_status queue_step(const hk_step *step, hk_stream *stream) {
    const hk_transfer *transfer = &step->transfer;
    hk_launch call = step->launch;
    call.stream = stream;
    if (call.kernel) return hk_launch_run(&call);
    if (!transfer->source)
        return hk_buffer_fill(stream, transfer->target, transfer->target_offset, transfer->byte,
                              transfer->size);
    return hk_buffer_copy(stream, transfer->target, transfer->target_offset, transfer->source,
                          transfer->source_offset, transfer->size);
}

static hk_status queue_one_by_one(const hk_graph *graph, hk_stream *stream) {
    hk_status status = HK_OK;
    for (const hk_use *use = graph->uses; use; use = use->next)
        HK_TRY(hk_buffer_use(use->buffer, stream, use->access));
    for (size_t i = 0; i < graph->step_count; i++) HK_TRY(queue_step(&graph->steps[i], stream));
done:
    return status;
}

static hk_status queue_whole(hk_graph *graph, hk_stream *stream) {
    hk_status status = HK_OK;
    hk_device *device = graph->device;
    for (const hk_use *use = graph->uses; use; use = use->next)
        HK_TRY(hk_buffer_note(use->buffer, stream, use->access));
    for (size_t i = 0; i < graph->step_count; i++) {
        const hk_kernel *kernel = graph->steps[i].launch.kernel;
        if (!kernel) continue;
        HK_TRY(hk_usage_note(&kernel->module->usage, stream, HK_ACCESS_READ));
        hk_note_launch(&device->failures, kernel->attributes.name);
    }
    pthread_mutex_lock(&graph->lock);
    const cu_result result = device->driver->executable_launch(graph->native, stream->native);
    pthread_mutex_unlock(&graph->lock);
    status = hk_check(device, result, "replaying the graph");
done:
    return status;
}

hk_status hk_graph_replay(hk_graph *graph, hk_stream *stream) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(graph);
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_require_device(stream, graph->device, "graph"));
    HK_TRY(hk_enter(graph->device, &scope));
    HK_TRY(graph->native && !hk_is_capturing(stream) ? queue_whole(graph, stream)
                                                     : queue_one_by_one(graph, stream));
done:
    hk_leave(&scope);
    return status;
}
