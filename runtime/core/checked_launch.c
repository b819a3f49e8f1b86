/* A checked launch tells its kernel the bounds of its arguments and of all known memory, and reads
 * its report back. */
#include <stdlib.h>
#include <string.h>

#include "check/explain.h"
#include "core/argument.h"
#include "core/buffer.h"
#include "core/checked.h"
#include "core/device.h"
#include "core/wait.h"

/* Offsets in a workspace, in the order of their parts. */
typedef struct parts {
    size_t report, published, regions, foreign, mailbox, launch, end;
} parts;

typedef struct checked {
    const hk_launch *call;
    hk_status (*enqueue)(const hk_launch *call);
    hk_device *device;
    hk_checks *checks;
    const hk_needs *needs;
    hk_extent *arguments;
    hk_regions regions;
    bool may_ask; /* the kernel can meet an address whose bounds it was not given */
    hk_workspace *workspace;
    parts at;
} checked;

static void *on_host(const checked *self, size_t offset) {
    return self->workspace->on_host + offset;
}

static void *on_device(const checked *self, size_t offset) {
    return (void *)(uintptr_t)(self->workspace->on_device + offset);
}

static hk_status find_extents(checked *self) {
    const hk_launch *call = self->call;
    self->arguments = calloc(call->arg_count + 1, sizeof *self->arguments);
    if (!self->arguments) return hk_fail_host_memory();
    for (size_t i = 0; i < call->arg_count; i++) {
        const hk_arg *arg = &call->args[i];
        if ((arg->kind != HK_ARG_POINTER && arg->kind != HK_ARG_HOST) ||
            !hk_takes_address(&call->kernel->signature->parameters[i]))
            continue;
        const check_word address = call->slots[i].words[0];
        const bool is_null = !address && arg->kind == HK_ARG_POINTER && !arg->buffer;
        self->arguments[i] = (hk_extent){{address, address + arg->size}, !is_null};
    }
    return HK_OK;
}

static hk_status list_regions(checked *self) {
    hk_status status = HK_OK;
    const hk_plan *plan = self->checks->plan;
    HK_TRY(hk_regions_add_buffers(&self->regions, self->device));
    for (const hk_unit *unit = plan->units; unit < plan->units + plan->unit_count; unit++)
        for (size_t i = 0; i < unit->variable_count; i++) {
            const check_word begin = unit->addresses[i];
            HK_TRY(hk_regions_add(
                &self->regions,
                (check_region){.begin = begin, .end = begin + unit->variables[i]->size}));
        }
    for (size_t i = 0; i < self->call->arg_count; i++) {
        const check_bounds bounds = self->arguments[i].bounds;
        HK_TRY(hk_regions_add(&self->regions,
                              (check_region){.begin = bounds.begin, .end = bounds.end}));
    }
    hk_regions_tidy(&self->regions);
done:
    return status;
}

/* An argument with a buffer cannot have been freed, so its extent is all there is to know. */
static bool needs_regions(const checked *self) {
    for (size_t i = 0; i < self->needs->word_count; i++) {
        const uint32_t parameter = self->needs->words[i].parameter;
        if (!self->arguments[parameter].bounds.begin || !self->call->args[parameter].buffer)
            return true;
    }
    return self->may_ask;
}

static check_bounds foreign_bounds(checked *self, check_word pointer) {
    check_bounds bounds = {0};
    check_bounds below = {0};
    if (pointer < CHECK_NULL_PAGE || !hk_find_allocation(self->device, pointer, &bounds))
        return bounds;
    if (bounds.begin == pointer && hk_find_allocation(self->device, pointer - 1, &below) &&
        below.begin)
        bounds.begin = below.begin;
    hk_checks_warn(self->call->kernel, CHECK_NOTE_FOREIGN);
    return bounds;
}

static check_bounds bounds_of(checked *self, hk_word word) {
    const hk_regions *regions = &self->regions;
    const hk_extent *extent = &self->arguments[word.parameter];
    check_word pointer = 0;
    memcpy(&pointer, (const char *)self->call->values[word.parameter] + word.offset,
           sizeof pointer);
    const check_region *region = check_region_at(regions->items, (unsigned)regions->count, pointer);
    if (extent->is_given)
        return region && region->is_freed ? check_region_bounds(region) : extent->bounds;
    if (region) return check_pointer_bounds(regions->items, (unsigned)regions->count, pointer);
    return foreign_bounds(self, pointer);
}

static parts lay_out(const checked *self) {
    size_t slots = 0;
    for (size_t i = 0; i < self->needs->word_count; i++)
        if (self->needs->words[i].slot >= slots) slots = self->needs->words[i].slot + 1;
    parts at = {.published = sizeof(check_report)};
    at.regions = at.published + self->checks->plan->published_count * sizeof(check_bounds);
    at.foreign = at.regions + self->regions.count * sizeof(check_region);
    at.mailbox = at.foreign + CHECK_MOST_FOREIGN * sizeof(check_bounds);
    at.launch = at.mailbox + sizeof(check_mailbox);
    at.end = at.launch + sizeof(check_launch) + slots * sizeof(check_bounds);
    return at;
}

/* Widens the device's span of the heap by `span`, and gives the result. */
static check_bounds widen_heap(hk_device *device, check_bounds span) {
    hk_workspaces *all = &device->workspaces;
    pthread_mutex_lock(&all->lock);
    if (!all->heap.begin || span.begin < all->heap.begin) all->heap.begin = span.begin;
    if (span.end > all->heap.end) all->heap.end = span.end;
    span = all->heap;
    pthread_mutex_unlock(&all->lock);
    return span;
}

static void write_report(const checked *self) {
    static const check_bounds nothing = {UINT64_MAX, 0};
    const hk_plan *plan = self->checks->plan;
    const parts *at = &self->at;
    check_bounds *published = on_host(self, at->published);
    *(check_report *)on_host(self, at->report) =
        (check_report){.first.thread = UINT64_MAX,
                       .open = plan->open,
                       .region_count = (unsigned)self->regions.count,
                       .published_count = (unsigned)plan->published_count,
                       .mailbox = on_host(self, at->mailbox),
                       .regions = on_device(self, at->regions),
                       .published = on_device(self, at->published),
                       .foreign = on_device(self, at->foreign)};
    for (size_t i = 0; i < plan->published_count; i++) published[i] = nothing;
    published[CHECK_HEAP_SLOT] = widen_heap(self->device, nothing);
    if (self->regions.count)
        memcpy(on_host(self, at->regions), self->regions.items, at->foreign - at->regions);
    memset(on_host(self, at->mailbox), 0, at->end - at->mailbox);
}

static void write_launch(checked *self) {
    check_launch *launch = on_host(self, self->at.launch);
    check_bounds *slots = (check_bounds *)(launch + 1);
    launch->report = (uintptr_t)on_device(self, self->at.report);
    for (size_t i = 0; i < self->needs->word_count; i++) {
        const hk_word word = self->needs->words[i];
        slots[word.slot] = bounds_of(self, word);
        self->may_ask |= !slots[word.slot].begin;
    }
}

/* All launches of a module share its HK_LAUNCH_SYMBOL, so each goes in as the module's writer. */
static hk_status submit(const checked *self) {
    hk_status status = HK_OK;
    hk_device *device = self->device;
    hk_stream *stream = self->call->stream;
    const parts *at = &self->at;
    const cu_address report = self->workspace->on_device;
    pthread_mutex_lock(&self->checks->lock);
    HK_TRY(hk_usage_note(&self->call->kernel->module->usage, stream, HK_ACCESS_WRITE));
    HK_TRY(HK_CALL(device, copy_to_device, report, on_host(self, 0), at->foreign, stream->native));
    HK_TRY(HK_CALL(device, copy_to_device, self->checks->launch_variable, on_host(self, at->launch),
                   at->end - at->launch, stream->native));
    HK_TRY(self->enqueue(self->call));
    HK_TRY(HK_CALL(device, copy_to_host, on_host(self, 0), report, at->regions, stream->native));
done:
    pthread_mutex_unlock(&self->checks->lock);
    return status;
}

/* The mailbox is served during both, since CUDA_LAUNCH_BLOCKING=1 makes the first one wait. */
static hk_status submit_and_wait(void *context) {
    const checked *self = context;
    const hk_status status = submit(self);
    return status == HK_OK ? hk_wait_for_stream(self->call->stream) : status;
}

static hk_status explain(checked *self) {
    const hk_launch *call = self->call;
    if (!self->regions.count) (void)list_regions(self);
    return hk_explain(&(hk_outcome){.plan = self->checks->plan,
                                    .program = call->kernel->program,
                                    .signature = call->kernel->signature,
                                    .grid = call->options->grid,
                                    .block = call->options->block,
                                    .arguments = self->arguments,
                                    .report = on_host(self, self->at.report),
                                    .published = on_host(self, self->at.published),
                                    .regions = self->regions.items,
                                    .region_count = (unsigned)self->regions.count});
}

/* A device knows a parameter by its place only. */
static hk_status reword(const checked *self, hk_fault fault) {
    if (!fault.variable && fault.argument > 0 && (size_t)fault.argument <= self->call->arg_count)
        fault.variable =
            hk_kernel_parameter_details(self->call->kernel, (size_t)fault.argument - 1)->name;
    return hk_word_fault(self->checks->plan, &fault, NULL);
}

/* A fault that the device itself finds may follow from one that the checks found, or be of an
 * earlier kernel. */
static hk_status conclude(checked *self, hk_status waited) {
    const check_report *report = on_host(self, self->at.report);
    const check_bounds *published = on_host(self, self->at.published);
    const hk_fault *fault = waited == HK_ERROR_KERNEL_FAULT ? hk_last_fault() : NULL;
    const bool is_own = fault && fault->description && fault->kernel &&
                        strcmp(fault->kernel, self->call->kernel->signature->name) == 0;
    if (waited != HK_OK && !is_own) return waited;
    widen_heap(self->device, published[CHECK_HEAP_SLOT]);
    if (report->fault_count) return explain(self);
    if (is_own) return reword(self, *fault);
    hk_checks_warn(self->call->kernel, report->notes);
    return HK_OK;
}

hk_status hk_launch_checked(const hk_launch *call, hk_status (*enqueue)(const hk_launch *call)) {
    hk_status status = HK_OK;
    hk_checks *checks = call->kernel->module->checks;
    const hk_plan *plan = checks->plan;

    checked self = {.call = call,
                    .enqueue = enqueue,
                    .device = call->stream->device,
                    .checks = checks,
                    .needs = hk_call_graph_find(&plan->calls, call->kernel->signature->symbol)};
    bool is_busy = true;
    if (!plan->has_checks) return enqueue(call);
    self.may_ask = self.needs->looks_up;
    HK_TRY(find_extents(&self));
    if (needs_regions(&self)) HK_TRY(list_regions(&self));
    self.at = lay_out(&self);
    HK_TRY(hk_workspace_take(self.device, self.at.end, &self.workspace));
    write_report(&self);
    write_launch(&self);
    check_mailbox *mailbox = on_host(&self, self.at.mailbox);
    status = self.may_ask ? hk_answer_during(self.device, mailbox, submit_and_wait, &self)
                          : submit_and_wait(&self);
    is_busy = status != HK_OK;
    if (status == HK_ERROR_INTERRUPTED) __atomic_store_n(&mailbox->stop, 1, __ATOMIC_RELEASE);
    status = conclude(&self, status);
done:
    if (self.workspace) hk_workspace_return(self.workspace, is_busy ? call->stream : NULL);
    free(self.arguments);
    free(self.regions.items);
    return status;
}
