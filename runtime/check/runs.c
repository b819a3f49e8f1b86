/* An unrolled loop makes many accesses at fixed offsets from a few registers. One test for each
 * register covers them all, and leaves the assembler free to overlap and widen them. */
#include <string.h>

#include "check/rewriter.h"

enum { MOST_STATEMENTS = 256, MOST_SPANS = 8, WIDEST_OFFSET = 1 << 24 };

/* All that a run touches through one register, as a single access. */
typedef struct span {
    hk_memory_access access;
    hk_ptx_operand address;
} span;

typedef struct spans {
    span items[MOST_SPANS];
    uint32_t count;
    uint32_t access_count;
} spans;

/* Whatever involves other lanes must stay a single instruction. */
static bool can_be_copied(hk_rewriter *rewriter, const hk_ptx_statement *statement) {
    uint32_t count = 0;
    const hk_ptx_operand *results = hk_results_of(statement, &count);
    for (uint32_t i = 0; i < count; i++)
        if (hk_shadow_of(&rewriter->origins, &results[i])) return false;
    return !statement->guard && hk_space_of(statement) != HK_PTX_PARAM &&
           hk_is_opcode(statement,
                        "ld st atom red mov cvt cvta add sub mul mad fma div rem neg abs "
                        "min max and or xor not shl shr prmt setp selp rcp sqrt ex2");
}

/* No declaration and no brace, since those cannot be repeated. */
static bool follows_directly(const hk_rewriter *rewriter, const hk_ptx_statement *statement) {
    const char *gap = rewriter->source + statement->end;
    return statement->next && strcspn(gap, ";{}") >= statement->next->begin - statement->end;
}

static bool is_same_register(const hk_ptx_operand *a, const hk_ptx_operand *b) {
    return a->variable == b->variable && a->index == b->index;
}

static bool is_written_before(const hk_ptx_statement *first, const hk_ptx_statement *statement,
                              const hk_ptx_operand *address) {
    for (; first != statement; first = first->next) {
        uint32_t count = 0;
        const hk_ptx_operand *results = hk_results_of(first, &count);
        for (uint32_t i = 0; i < count; i++)
            if (is_same_register(&results[i], address)) return true;
    }
    return false;
}

static bool add_access(spans *all, const hk_memory_access *access) {
    const int64_t offset = (int64_t)access->address->value;
    if (offset < -WIDEST_OFFSET || offset > WIDEST_OFFSET) return false;
    span *own = all->items;
    while (own < all->items + all->count &&
           !(is_same_register(&own->address, access->address) &&
             own->access.space == access->space && own->access.alignment == access->alignment &&
             (own->address.value - access->address->value) % access->alignment == 0))
        own++;
    if (own == all->items + MOST_SPANS) return false;
    if (own == all->items + all->count)
        all->items[all->count++] = (span){*access, *access->address};
    const int64_t begin = (int64_t)own->address.value;
    const int64_t end = begin + own->access.size;
    own->address.value = (uint64_t)(offset < begin ? offset : begin);
    own->access.size = (uint32_t)((offset + access->size > end ? offset + access->size : end) -
                                  (int64_t)own->address.value);
    if (access->access > own->access.access) own->access.access = access->access;
    all->access_count++;
    return true;
}

static const hk_ptx_statement *find_run(hk_rewriter *rewriter, const hk_ptx_statement *first,
                                        spans *all) {
    const hk_ptx_statement *last = NULL;
    for (const hk_ptx_statement *each = first; each->number - first->number < MOST_STATEMENTS;
         each = each->next) {
        const hk_accesses accesses = hk_accesses_of(each);
        const hk_memory_access *access = accesses.items;
        const bool is_checked = accesses.count && !hk_needs_no_check(rewriter, access);
        if (accesses.is_unknown || (!is_checked && !last) || !can_be_copied(rewriter, each)) break;
        if (is_checked &&
            (!hk_is_register(access->address) || is_written_before(first, each, access->address) ||
             !add_access(all, access)))
            break;
        if (is_checked) last = each;
        if (!follows_directly(rewriter, each)) break;
    }
    return all->access_count > 1 ? last : NULL;
}

/* The copy has moved the line on, so the .loc that held for `first` is repeated. */
static void repeat_location(hk_rewriter *rewriter, const hk_ptx_statement *first) {
    const char *body = rewriter->source + rewriter->origins.function->body_begin;
    for (const char *at = rewriter->source + first->begin; first->location && at > body; at--) {
        if (!hk_starts_with(at, "\n\t.loc\t")) continue;
        hk_emit_line(rewriter, "%.*s", (int)strcspn(at + 1, "\n"), at + 1);
        return;
    }
}

hk_run hk_emit_run(hk_rewriter *rewriter, const hk_ptx_statement *first) {
    spans all = {0};
    hk_run run = {.last = find_run(rewriter, first, &all)};
    if (!run.last) return run;
    const hk_spelling checked = hk_new_label(rewriter);
    run.end = hk_new_label(rewriter);
    hk_copy_up_to(rewriter, first->begin);
    for (span *each = all.items; each < all.items + all.count; each++) {
        each->access.address = &each->address;
        hk_emit_test(rewriter, &each->access);
        hk_emit_line(rewriter, each == all.items ? "mov.pred %%hk_test, %%hk_ok;"
                                                 : "and.pred %%hk_test, %%hk_test, %%hk_ok;");
    }
    hk_emit_line(rewriter, "@!%%hk_test bra %s;", checked.text);
    hk_copy_up_to(rewriter, run.last->end);
    hk_emit_line(rewriter, "bra %s;", run.end.text);
    hk_emit_line(rewriter, "%s:", checked.text);
    if (run.last->location != first->location) repeat_location(rewriter, first);
    rewriter->copied = first->begin;
    return run;
}
