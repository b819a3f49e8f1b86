#include "check/needs.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_CALLS = 256 };

hk_status hk_call_graph_add(hk_call_graph *graph, const char *symbol, hk_needs **needs) {
    *needs = hk_map_get(&graph->by_symbol, symbol, strlen(symbol));
    if (*needs) return HK_OK;
    *needs = calloc(1, sizeof **needs);
    if (!*needs) return hk_fail_host_memory();
    (*needs)->next = graph->first;
    graph->first = *needs;
    return hk_map_put(&graph->by_symbol, symbol, strlen(symbol), *needs);
}

const hk_needs *hk_call_graph_find(const hk_call_graph *graph, const char *symbol) {
    const hk_needs *needs = hk_map_get(&graph->by_symbol, symbol, strlen(symbol));
    return needs ? needs : &graph->unknown;
}

static void inherit(hk_needs *kernel, const hk_needs *function) {
    kernel->looks_up |= function->looks_up;
    for (size_t i = 0; function != kernel && i < function->unchecked.count; i++)
        hk_list_add_once(&kernel->unchecked, function->unchecked.items[i]);
}

static void inherit_from_all(const hk_call_graph *graph, hk_needs *kernel) {
    inherit(kernel, &graph->unknown);
    kernel->may_recurse = true;
    for (const hk_needs *each = graph->first; each; each = each->next)
        if (!each->is_kernel) inherit(kernel, each);
}

static void follow_calls(hk_call_graph *graph, hk_needs *kernel, hk_needs *function, int depth) {
    kernel->may_recurse |= function->is_calling;
    if (function->is_calling) hk_list_add_once(&kernel->unchecked, "the depth of recursion");
    if (function->seen_from == kernel) return;
    function->seen_from = kernel;
    function->is_calling = true;
    inherit(kernel, function);
    for (size_t i = 0; i < function->callees.count; i++) {
        const char *symbol = function->callees.items[i];
        hk_needs *callee = hk_map_get(&graph->by_symbol, symbol, strlen(symbol));
        if (callee && depth < DEEPEST_CALLS)
            follow_calls(graph, kernel, callee, depth + 1);
        else
            inherit_from_all(graph, kernel);
    }
    function->is_calling = false;
}

hk_status hk_call_graph_close(hk_call_graph *graph) {
    hk_status status = HK_OK;
    for (hk_needs *each = graph->first; each; each = each->next) {
        HK_TRY(hk_list_status(&each->callees));
        if (each->is_kernel) follow_calls(graph, each, each, 0);
        HK_TRY(hk_list_status(&each->unchecked));
    }
    inherit_from_all(graph, &graph->unknown);
    HK_TRY(hk_list_status(&graph->unknown.unchecked));
done:
    return status;
}

void hk_call_graph_free(hk_call_graph *graph) {
    for (hk_needs *next = NULL; graph->first; graph->first = next) {
        next = graph->first->next;
        free(graph->first->words);
        hk_list_free(&graph->first->unchecked);
        hk_list_free(&graph->first->callees);
        free(graph->first);
    }
    hk_list_free(&graph->unknown.unchecked);
    hk_map_free(&graph->by_symbol, NULL);
}
