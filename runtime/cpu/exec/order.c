/* The order in which a function's statements become ops. A warp runs its earliest path first, so a
 * statement must come after all that lead to it, loops aside, for paths to meet there. Compilers
 * put cold code at the end instead. This keeps the text's order wherever it can. */
#include <stdlib.h>

#include "cpu/exec/decoder.h"

typedef struct node {
    const hk_ptx_statement *statement;
    uint32_t edges_followed;
    uint32_t finished; /* when the search left it, from 1; 0 if nothing reaches it */
    uint32_t unplaced; /* predecessors */
    bool reached;
} node;

static bool is(const hk_ptx_statement *statement, const char *opcode) {
    return statement->kind == HK_PTX_INSTRUCTION && strcmp(statement->name, opcode) == 0;
}

bool hk_falls_through(const hk_ptx_statement *statement) {
    return statement->guard || !(is(statement, "bra") || is(statement, "brx") ||
                                 is(statement, "ret") || is(statement, "exit"));
}

/* The labels that it can go to, then the next statement. False past the last. */
static bool successor(const hk_ptx_statement *from, uint32_t index, const hk_ptx_statement **to) {
    const hk_ptx_statement *list = is(from, "bra") ? from : NULL;
    if (is(from, "brx") && from->operand_count == 2) list = from->operands[1].label;
    const uint32_t labels = list ? list->operand_count : 0;
    *to = NULL;
    if (index < labels) *to = list->operands[index].label;
    if (index == labels && hk_falls_through(from)) *to = from->next;
    return index <= labels;
}

static void search_depth_first(node *nodes, uint32_t *stack) {
    uint32_t time = 0;
    stack[0] = 0;
    nodes[0].reached = true;
    for (uint32_t depth = 1; depth;) {
        node *top = &nodes[stack[depth - 1]];
        const hk_ptx_statement *to = NULL;
        if (!successor(top->statement, top->edges_followed++, &to)) {
            top->finished = ++time;
            depth--;
        } else if (to && !nodes[to->number].reached) {
            nodes[to->number].reached = true;
            stack[depth++] = to->number;
        }
    }
}

/* Any other edge closes a loop. */
static bool leads_forward(const node *nodes, uint32_t from, const hk_ptx_statement *to) {
    return to && nodes[from].finished > nodes[to->number].finished;
}

static void place_all(node *nodes, uint32_t count, uint32_t *ready,
                      const hk_ptx_statement **order) {
    const hk_ptx_statement *to = NULL;
    for (uint32_t from = 0; from < count; from++)
        for (uint32_t edge = 0; successor(nodes[from].statement, edge, &to); edge++)
            if (leads_forward(nodes, from, to)) nodes[to->number].unplaced++;
    for (uint32_t cursor = 0; cursor < count; cursor++) {
        ready[0] = cursor;
        for (uint32_t depth = !nodes[cursor].unplaced; depth;) {
            const uint32_t from = ready[--depth];
            *order++ = nodes[from].statement;
            for (uint32_t edge = 0; successor(nodes[from].statement, edge, &to); edge++)
                if (leads_forward(nodes, from, to) && !--nodes[to->number].unplaced &&
                    to->number < cursor)
                    ready[depth++] = to->number;
        }
    }
}

hk_status hk_order_statements(const hk_ptx_function *function, const hk_ptx_statement **order) {
    hk_status status = HK_OK;
    const uint32_t count = function->statement_count;
    if (!count) return HK_OK;
    node *nodes = calloc(count, sizeof *nodes);
    uint32_t *stack = calloc(count, sizeof *stack);
    HK_REQUIRE_MEMORY(nodes && stack);
    const hk_ptx_statement *next = function->statements;
    for (uint32_t i = 0; i < count; i++, next = next->next) nodes[i].statement = next;
    search_depth_first(nodes, stack);
    place_all(nodes, count, stack, order);
done:
    free(nodes);
    free(stack);
    return status;
}
