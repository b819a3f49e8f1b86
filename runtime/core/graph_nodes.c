/* A graph's steps as a chain of the driver's nodes. */
#include "core/buffer.h"
#include "core/device.h"
#include "core/graph.h"

/* A transfer's node is one row, and the driver limits a row's pitch to 2^31 - 1. */
enum { LONGEST_ROW = 1 << 30 };

typedef struct chain {
    hk_device *device;
    cu_graph *graph;
    cu_node *last; /* NULL at first */
} chain;

static cu_result add_launch(const chain *nodes, const hk_launch *call, cu_node **added) {
    const int64_t *grid = call->options->grid;
    const int64_t *block = call->options->block;
    const cu_launch_node launch = {.function = call->kernel->native,
                                   .grid = {grid[0], grid[1], grid[2]},
                                   .block = {block[0], block[1], block[2]},
                                   .shared = call->options->shared,
                                   .parameters = call->values};
    return nodes->device->driver->graph_add_launch(added, nodes->graph, &nodes->last,
                                                   nodes->last != NULL, &launch);
}

/* Some systems refuse managed memory that is called unified. */
static cu_rows row_in(const hk_buffer *buffer, uint64_t offset, uint64_t size) {
    return (cu_rows){.memory_type = buffer->kind == HK_MEMORY_PINNED ? CU_MEMORY_TYPE_UNIFIED
                                                                     : CU_MEMORY_TYPE_DEVICE,
                     .device = buffer->address + offset,
                     .pitch = size,
                     .slice_rows = 1};
}

static cu_result add_row(const chain *nodes, const hk_transfer *transfer, uint64_t start,
                         cu_node **added) {
    const hk_driver *driver = nodes->device->driver;
    cu_context *context = atomic_load(&nodes->device->context);
    const uint64_t left = transfer->size - start;
    const uint64_t size = left < LONGEST_ROW ? left : LONGEST_ROW;
    const cu_rows target = row_in(transfer->target, transfer->target_offset + start, size);
    const size_t earlier = nodes->last != NULL;
    if (!transfer->source) {
        const cu_fill_node fill = {target.device, size, transfer->byte, 1, size, 1};
        return driver->graph_add_fill(added, nodes->graph, &nodes->last, earlier, &fill, context);
    }
    const cu_rows_copy copy = {row_in(transfer->source, transfer->source_offset + start, size),
                               target, size, 1, 1};
    return driver->graph_add_copy(added, nodes->graph, &nodes->last, earlier, &copy, context);
}

static cu_result add_step(chain *nodes, const hk_step *step) {
    cu_result result = CU_SUCCESS;
    cu_node *added = NULL;
    if (step->launch.kernel) {
        result = add_launch(nodes, &step->launch, &added);
        nodes->last = added;
    }
    for (uint64_t at = 0; at < step->transfer.size && result == CU_SUCCESS; at += LONGEST_ROW) {
        result = add_row(nodes, &step->transfer, at, &added);
        nodes->last = added;
    }
    return result;
}

/* A checked launch waits for its verdict, and a plain node cannot synchronise its grid or launch
 * kernels of its own. */
static bool fits_in_a_node(const hk_step *step) {
    const hk_kernel *kernel = step->launch.kernel;
    return !kernel || !(kernel->module->checks || kernel->module->launches_kernels ||
                        step->launch.options->cooperative);
}

hk_status hk_graph_instantiate(hk_graph *graph) {
    hk_status status = HK_OK;
    hk_device *device = graph->device;
    chain nodes = {.device = device};
    cu_executable *executable = NULL;
    if (!graph->step_count) goto done;
    for (size_t i = 0; i < graph->step_count; i++)
        if (!fits_in_a_node(&graph->steps[i])) goto done;
    HK_TRY(HK_CALL(device, graph_create, &nodes.graph, 0));
    for (size_t i = 0; i < graph->step_count; i++)
        HK_TRY(hk_check(device, add_step(&nodes, &graph->steps[i]), "building the graph"));
    HK_TRY(HK_CALL(device, graph_instantiate, &executable, nodes.graph, 0));
    graph->native = executable;
done:
    if (nodes.graph) (void)device->driver->graph_destroy(nodes.graph);
    return status;
}
