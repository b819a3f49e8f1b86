/* The entries for graphs. Only chains are taken, so a node that lacks its edge is refused. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "cpu/device/modules.h"

struct cu_node {
    enum { NODE_LAUNCH, NODE_COPY, NODE_FILL } kind;
    union {
        cu_launch_node launch;
        cu_rows_copy copy;
        cu_fill_node fill;
    };
    cu_node *next;
};

struct cu_graph {
    hk_refcount references;
    hk_arena arena;
    cu_node *first, *last;
};

/* Nodes never change, so it shares them. It ends at the last one that there was. */
struct cu_executable {
    cu_graph *graph;
    const cu_node *last;
};

cu_result hk_cpu_cu_graph_create(cu_graph **graph, unsigned flags) {
    if (flags) return CU_ERROR_INVALID_VALUE;
    *graph = calloc(1, sizeof **graph);
    if (!*graph) return CU_ERROR_OUT_OF_MEMORY;
    hk_refcount_init(&(*graph)->references);
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_graph_destroy(cu_graph *graph) {
    if (!hk_refcount_release(&graph->references)) return CU_SUCCESS;
    hk_arena_free(&graph->arena);
    free(graph);
    return CU_SUCCESS;
}

static cu_result append(cu_node **added, cu_graph *graph, cu_node *const *after, size_t count,
                        const cu_node *node) {
    if (count != (graph->last != NULL) || (count && *after != graph->last))
        return CU_ERROR_NOT_SUPPORTED;
    *added = hk_arena_alloc(&graph->arena, 1, sizeof *node);
    if (!*added) return CU_ERROR_OUT_OF_MEMORY;
    **added = *node;
    *(graph->last ? &graph->last->next : &graph->first) = *added;
    graph->last = *added;
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_graph_add_launch(cu_node **added, cu_graph *graph, cu_node *const *after,
                                     size_t count, const cu_launch_node *launch) {
    if (!launch->function || launch->extra) return CU_ERROR_INVALID_VALUE;
    const hk_cpu_kernel_info *info = launch->function->info;
    cu_node node = {.kind = NODE_LAUNCH, .launch = *launch};
    void **copies = hk_arena_alloc(&graph->arena, info->parameter_count + 1, sizeof *copies);
    if (!copies) return CU_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < info->parameter_count; i++) {
        copies[i] = hk_arena_alloc(&graph->arena, 1, info->parameters[i].size);
        if (!copies[i]) return CU_ERROR_OUT_OF_MEMORY;
        memcpy(copies[i], launch->parameters[i], info->parameters[i].size);
    }
    node.launch.parameters = copies;
    return append(added, graph, after, count, &node);
}

cu_result hk_cpu_cu_graph_add_copy(cu_node **added, cu_graph *graph, cu_node *const *after,
                                   size_t count, const cu_rows_copy *copy, cu_context *context) {
    if (!context) return CU_ERROR_INVALID_CONTEXT;
    return append(added, graph, after, count, &(cu_node){.kind = NODE_COPY, .copy = *copy});
}

cu_result hk_cpu_cu_graph_add_fill(cu_node **added, cu_graph *graph, cu_node *const *after,
                                   size_t count, const cu_fill_node *fill, cu_context *context) {
    if (!context) return CU_ERROR_INVALID_CONTEXT;
    if (fill->element_size != 1) return CU_ERROR_NOT_SUPPORTED;
    return append(added, graph, after, count, &(cu_node){.kind = NODE_FILL, .fill = *fill});
}

cu_result hk_cpu_cu_graph_instantiate(cu_executable **executable, cu_graph *graph,
                                      unsigned long long flags) {
    if (flags) return CU_ERROR_INVALID_VALUE;
    *executable = malloc(sizeof **executable);
    if (!*executable) return CU_ERROR_OUT_OF_MEMORY;
    hk_refcount_retain(&graph->references);
    **executable = (cu_executable){graph, graph->last};
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_executable_destroy(cu_executable *executable) {
    const cu_result result = hk_cpu_cu_graph_destroy(executable->graph);
    free(executable);
    return result;
}

static cu_result queue_node(const cu_node *node, cu_stream *stream) {
    const cu_launch_node *launch = &node->launch;
    const cu_fill_node *fill = &node->fill;
    if (node->kind == NODE_COPY) return hk_cpu_cu_copy_rows(&node->copy, stream);
    if (node->kind == NODE_FILL)
        return hk_cpu_cu_fill_rows_8(fill->target, fill->pitch, (unsigned char)fill->value,
                                     fill->width, fill->height, stream);
    return hk_cpu_cu_launch(launch->function, launch->grid[0], launch->grid[1], launch->grid[2],
                            launch->block[0], launch->block[1], launch->block[2], launch->shared,
                            stream, launch->parameters, NULL);
}

cu_result hk_cpu_cu_executable_launch(cu_executable *executable, cu_stream *stream) {
    cu_result result = CU_SUCCESS;
    for (const cu_node *node = NULL; node != executable->last && result == CU_SUCCESS;) {
        node = node ? node->next : executable->graph->first;
        result = queue_node(node, stream);
    }
    return result;
}
