/* Sharing slots between registers. PTX gives every value a register of its own, which for a warp
 * would soon outgrow the cache. Each register's life is taken as one interval of ops. */
#include <stdlib.h>

#include "cpu/exec/code.h"

/* Lists of numbers, one for each key, linked through one array. Link 0 ends a list. */
typedef struct lists {
    uint32_t *heads;
    struct link {
        uint32_t next, value;
    } * links;
    size_t count, capacity;
    hk_status status;
} lists;

/* A run of ops that is entered only at the top. Marks hold a register's number plus one. */
typedef struct span {
    uint32_t first, last;
    uint32_t writes_mark, live_mark;
} span;

typedef struct life {
    uint32_t first, last;
    uint32_t written_in; /* a span's number plus one */
    bool used, unset, wide;
    hk_slot slot;
} life;

/* Ops are numbered from the function's entry. */
typedef struct allocator {
    hk_op *ops;
    hk_function *function;
    uint32_t op_count, register_count;
    uint32_t *span_of;
    span *spans;
    uint32_t *stack;
    life *lives;
    lists predecessors;   /* span -> spans */
    lists writes, reads;  /* register -> spans; reads of what an earlier span wrote */
    lists births, deaths; /* op -> registers */
    lists free_slots;     /* width -> slots */
} allocator;

#define EACH_LINK(link, all, key)                                                                  \
    for (uint32_t(link) = (all).heads[key]; (link); (link) = (all).links[link].next)

static void push(lists *all, uint32_t key, uint32_t value) {
    if (all->status == HK_OK)
        all->status = hk_reserve(&all->links, &all->capacity, all->count + 2, sizeof *all->links);
    if (all->status != HK_OK) return;
    all->links[++all->count] = (struct link){all->heads[key], value};
    all->heads[key] = (uint32_t)all->count;
}

static void find_spans(allocator *self) {
    const uint32_t entry = self->function->entry;
    const uint32_t *targets = NULL;
    uint32_t *starts_span = self->span_of;
    for (uint32_t i = 0; i < self->op_count; i++) {
        uint32_t count = hk_op_targets(&self->ops[i], &targets);
        if (count || !hk_op_falls_through(&self->ops[i])) starts_span[i + 1] = true;
        while (count--) starts_span[targets[count] - entry] = true;
    }
    for (uint32_t i = 0, number = 0; i < self->op_count; i++) {
        if (i && starts_span[i]) self->spans[++number].first = i;
        self->spans[number].last = i;
        self->span_of[i] = number;
    }
    for (uint32_t i = 0; i < self->op_count; i++) {
        const uint32_t from = self->span_of[i];
        if (self->spans[from].last != i) continue;
        for (uint32_t count = hk_op_targets(&self->ops[i], &targets); count--;)
            push(&self->predecessors, self->span_of[targets[count] - entry], from);
        if (hk_op_falls_through(&self->ops[i])) push(&self->predecessors, from + 1, from);
    }
}

static void extend(life *register_life, uint32_t op) {
    register_life->first = register_life->used ? HK_MIN(register_life->first, op) : op;
    register_life->last = HK_MAX(register_life->last, op);
    register_life->used = true;
}

static void note_uses(allocator *self) {
    for (uint32_t i = 0; i < self->op_count; i++) {
        const hk_op *op = &self->ops[i];
        const uint32_t here = self->span_of[i];
        for (uint32_t k = op->outputs + op->inputs; k-- > 0;) { /* inputs first */
            if (op->slots[k] & HK_SLOT_CONSTANT) continue;
            const uint32_t number = op->slots[k] / HK_BANKS;
            life *used = &self->lives[number];
            extend(used, i);
            used->wide = op->slots[k] & HK_SLOT_WIDE;
            if (used->written_in == here + 1) continue;
            push(k < op->outputs ? &self->writes : &self->reads, number, here);
            if (k < op->outputs) used->written_in = here + 1;
        }
    }
}

/* Walks back from the register's reads to its writes. */
static void trace_life(allocator *self, uint32_t number) {
    life *traced = &self->lives[number];
    const uint32_t mark = number + 1;
    uint32_t depth = 0;
    EACH_LINK(link, self->writes, number) {
        self->spans[self->writes.links[link].value].writes_mark = mark;
    }
    EACH_LINK(link, self->reads, number) {
        const uint32_t reader = self->reads.links[link].value;
        if (self->spans[reader].live_mark != mark) self->stack[depth++] = reader;
        self->spans[reader].live_mark = mark;
    }
    while (depth) {
        const uint32_t live = self->stack[--depth];
        extend(traced, self->spans[live].first);
        traced->unset |= live == 0;
        EACH_LINK(link, self->predecessors, live) {
            const uint32_t earlier = self->predecessors.links[link].value;
            span *before = &self->spans[earlier];
            extend(traced, before->last);
            if (before->writes_mark == mark || before->live_mark == mark) continue;
            before->live_mark = mark;
            self->stack[depth++] = earlier;
        }
    }
}

static void give_slot(allocator *self, life *born) {
    lists *unused = &self->free_slots;
    const uint32_t link = unused->heads[born->wide];
    if (link) {
        born->slot = unused->links[link].value;
        unused->heads[born->wide] = unused->links[link].next;
        return;
    }
    const uint32_t bytes = born->wide ? HK_WIDE_BYTES : HK_NARROW_BYTES;
    born->slot = self->function->register_bytes[born->wide] | born->wide;
    self->function->register_bytes[born->wide] += bytes;
    if (born->unset) self->function->unset_bytes[born->wide] += bytes;
}

static void assign_slots(allocator *self) {
    self->function->register_bytes[0] = HK_RETURN_SLOT + HK_NARROW_BYTES;
    for (uint32_t number = 0; number < self->register_count; number++) {
        life *traced = &self->lives[number];
        if (!traced->used) continue;
        trace_life(self, number);
        if (traced->unset)
            give_slot(self, traced);
        else
            push(&self->births, traced->first, number);
        push(&self->deaths, traced->last, number);
    }
    for (uint32_t i = 0; i < self->op_count; i++) {
        hk_op *op = &self->ops[i];
        EACH_LINK(link, self->births, i) {
            give_slot(self, &self->lives[self->births.links[link].value]);
        }
        for (hk_slot *slot = op->slots; slot < op->slots + op->outputs + op->inputs; slot++)
            if (!(*slot & HK_SLOT_CONSTANT)) *slot = self->lives[*slot / HK_BANKS].slot;
        EACH_LINK(link, self->deaths, i) {
            const life *dead = &self->lives[self->deaths.links[link].value];
            push(&self->free_slots, dead->wide, dead->slot);
        }
    }
}

hk_status hk_allocate_registers(hk_op *ops, hk_function *function, uint32_t register_count) {
    hk_status status = HK_OK;
    hk_arena arena = {0};
    allocator self = {.ops = ops + function->entry,
                      .function = function,
                      .op_count = function->end - function->entry,
                      .register_count = register_count};
    lists *all[] = {&self.predecessors, &self.writes, &self.reads,
                    &self.births,       &self.deaths, &self.free_slots};
    const size_t keys = (size_t)HK_MAX(self.op_count, register_count) + 2;
    for (size_t i = 0; i < HK_COUNT(all); i++) {
        all[i]->heads = hk_arena_alloc(&arena, keys, sizeof(uint32_t));
        HK_REQUIRE_MEMORY(all[i]->heads);
    }
    self.span_of = hk_arena_alloc(&arena, keys, sizeof *self.span_of);
    self.spans = hk_arena_alloc(&arena, self.op_count, sizeof *self.spans);
    self.stack = hk_arena_alloc(&arena, self.op_count, sizeof *self.stack);
    self.lives = hk_arena_alloc(&arena, register_count, sizeof *self.lives);
    HK_REQUIRE_MEMORY(self.span_of && self.spans && self.stack && self.lives);
    find_spans(&self);
    note_uses(&self);
    assign_slots(&self);
done:
    for (size_t i = 0; i < HK_COUNT(all); i++) {
        if (status == HK_OK) status = all[i]->status;
        free(all[i]->links);
    }
    hk_arena_free(&arena);
    return status;
}
