/* Working out what a refused access was, and what it missed. */
#include "check/explain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct inquiry {
    const hk_outcome *outcome;
    const check_fault *record;
    const hk_site *site;
    hk_fault fault;
    check_bounds bounds; /* of what the access should have been in */
    hk_text owner;       /* the words for that */
    hk_text description;
    hk_arena arena;
} inquiry;

static const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

static void split(uint64_t number, const int64_t extents[3], int64_t place[3]) {
    for (int axis = 0; axis < 3; axis++) {
        place[axis] = (int64_t)(number % (uint64_t)extents[axis]);
        number /= (uint64_t)extents[axis];
    }
}

static const hk_source_line *lines_of(inquiry *self) {
    const hk_plan *plan = self->outcome->plan;
    const hk_site *site = self->site;
    if (!hk_is_users_line(site->unit, site->location) &&
        self->record->caller - 1 < plan->site_count)
        site = &plan->sites[self->record->caller - 1];
    const hk_ptx_location *location = site->location;
    const hk_source_line *first = NULL;
    for (const hk_source_line **link = &first; location; location = location->inlined_at) {
        const char *file = hk_ptx_file_name(site->unit->ptx, location->file);
        hk_source_line *line = hk_arena_alloc(&self->arena, 1, sizeof *line);
        if (!file || !line) continue;
        *line = (hk_source_line){.file = file, .line = location->line};
        *link = line;
        link = &line->inlined_at;
    }
    return first;
}

static const hk_ptx_variable *variable_at(const hk_plan *plan, check_word address) {
    for (const hk_unit *unit = plan->units; unit < plan->units + plan->unit_count; unit++)
        for (size_t i = 0; i < unit->variable_count; i++)
            if (unit->addresses[i] == address) return unit->variables[i];
    return NULL;
}

static const char *string_at(inquiry *self, check_word address) {
    const hk_ptx_variable *text = variable_at(self->outcome->plan, address);
    if (!text || !text->initial) return NULL;
    return hk_arena_string(&self->arena, (const char *)text->initial, text->initial_size);
}

/* With -G the call is in a library function, and only its arguments tell the user's line. */
static void describe_assert(inquiry *self) {
    const char *condition = string_at(self, self->record->address);
    const char *file = string_at(self, self->record->bounds.begin);
    hk_source_line *line = hk_arena_alloc(&self->arena, 1, sizeof *line);
    if (!self->fault.source && file && line) {
        *line = (hk_source_line){.file = file, .line = self->record->size};
        self->fault.source = line;
    }
    if (condition)
        hk_text_appendf(&self->description, "assertion `%s` failed", condition);
    else
        hk_text_append(&self->description, "an assertion failed");
}

static int64_t extent_of(const inquiry *self) {
    return (int64_t)(self->bounds.end - self->bounds.begin);
}

/* "labels (argument 3", for the caller to finish. */
static void open_argument(inquiry *self, size_t index) {
    const hk_outcome *outcome = self->outcome;
    const hk_parameter_details *details = hk_program_describe(outcome->program, outcome->signature);
    self->fault.argument = (int64_t)index + 1;
    self->fault.variable = details ? details[index].name : NULL;
    hk_text_appendf(&self->owner, "%s (argument %zu",
                    self->fault.variable ? self->fault.variable : "an unnamed parameter",
                    index + 1);
}

static void blame_argument(inquiry *self, size_t index) {
    open_argument(self, index);
    hk_text_appendf(&self->owner, ", %" PRId64 " byte%s)", extent_of(self),
                    plural(extent_of(self)));
}

static void blame_variable(inquiry *self, const hk_ptx_variable *variable) {
    static const char *const kinds[] = {[HK_PTX_GLOBAL] = "global",
                                        [HK_PTX_CONST] = "constant",
                                        [HK_PTX_SHARED] = "shared",
                                        [HK_PTX_LOCAL] = "local",
                                        [HK_PTX_PARAM] = "parameter"};
    static const char parameter_mark[] = "_param_";
    const char *symbol = self->outcome->signature->symbol;
    self->fault.space = hk_ptx_fault_space(variable->space);
    if (hk_starts_with(variable->name, symbol) &&
        hk_starts_with(variable->name + strlen(symbol), parameter_mark)) {
        const size_t index =
            strtoul(variable->name + strlen(symbol) + strlen(parameter_mark), NULL, 10);
        if (index < self->outcome->signature->parameter_count) {
            blame_argument(self, index);
            return;
        }
    }
    const char *name = self->fault.variable = hk_variable_name(variable->name, &self->arena);
    hk_text_appendf(&self->owner, "%s (%s%s memory, %" PRId64 " byte%s)", name ? name : "an array",
                    variable->size ? "" : "dynamic ", kinds[variable->space], extent_of(self),
                    plural(extent_of(self)));
}

/* A pointer may have had the bounds of two neighbours. This is a byte of the nearer one. */
static check_word nearest_byte(const inquiry *self) {
    const check_word address = self->record->address;
    if (address < self->bounds.begin || !extent_of(self)) return self->bounds.begin;
    return address < self->bounds.end ? address : self->bounds.end - 1;
}

static bool has_bounds_of_argument(const inquiry *self, size_t index) {
    const hk_extent *extent = &self->outcome->arguments[index];
    return extent->is_given && memcmp(&extent->bounds, &self->bounds, sizeof self->bounds) == 0;
}

static bool blame_matching_argument(inquiry *self) {
    const hk_outcome *outcome = self->outcome;
    for (size_t i = 0; i < outcome->signature->parameter_count; i++) {
        if (!has_bounds_of_argument(self, i)) continue;
        blame_argument(self, i);
        return true;
    }
    return false;
}

static bool blame_published(inquiry *self) {
    const hk_outcome *outcome = self->outcome;
    const check_word byte = nearest_byte(self);
    for (size_t i = CHECK_HEAP_SLOT + 1; i < outcome->plan->published_count; i++) {
        const check_bounds span = outcome->published[i];
        if (byte < span.begin || (byte >= span.end && byte != span.begin)) continue;
        if (span.begin > self->bounds.begin) self->bounds.begin = span.begin;
        if (span.end < self->bounds.end) self->bounds.end = span.end;
        blame_variable(self, outcome->plan->published[i].variable);
        return true;
    }
    return false;
}

static const check_region *region_at(const inquiry *self, check_word address) {
    return check_region_at(self->outcome->regions, self->outcome->region_count, address);
}

/* For a pointer that did not come straight from an array argument or a variable. */
static void blame_allocation(inquiry *self) {
    const int32_t parameter = self->site->parameter;
    const check_bounds heap = self->outcome->published[CHECK_HEAP_SLOT];
    const check_region *region = region_at(self, self->record->address);
    if (parameter < 0 && (blame_matching_argument(self) || blame_published(self))) return;
    if (!region || !region->is_freed) region = region_at(self, nearest_byte(self));
    if (region) self->bounds = (check_bounds){region->begin, region->end};
    const bool is_freed = region && region->is_freed;
    const hk_ptx_variable *variable = variable_at(self->outcome->plan, self->bounds.begin);
    if (variable) {
        blame_variable(self, variable);
        return;
    }
    if (parameter < 0 && !is_freed && blame_matching_argument(self)) return;
    const bool is_heap =
        !region && heap.begin <= self->bounds.begin && self->bounds.end <= heap.end;
    hk_text_appendf(&self->owner, "%s of %" PRId64 " byte%s",
                    is_freed  ? "a freed allocation"
                    : is_heap ? "a malloc block"
                              : "an allocation",
                    extent_of(self), plural(extent_of(self)));
    if (is_freed) self->fault.kind = HK_FAULT_USE_AFTER_FREE;
    if (parameter < 0) return;
    hk_text_append(&self->owner, ", reached through ");
    open_argument(self, (size_t)parameter);
    hk_text_append(&self->owner, ")");
}

/* An address in no allocation, but just past one, most likely ran off its end. */
static void adopt_region_below(inquiry *self) {
    enum { NEAR_BYTES = 4096 };
    const hk_outcome *outcome = self->outcome;
    for (unsigned i = 0; i < outcome->region_count; i++) {
        const check_region *region = &outcome->regions[i];
        if (!region->is_freed && self->record->address - region->end < NEAR_BYTES)
            self->bounds = check_region_bounds(region);
    }
}

/* False if the address belongs to nothing. */
static bool find_owner(inquiry *self) {
    const hk_site *site = self->site;
    const bool is_own_extent =
        site->parameter >= 0 && has_bounds_of_argument(self, (size_t)site->parameter);
    if (!site->object.variable && !is_own_extent && !self->bounds.begin) adopt_region_below(self);
    if (site->object.variable)
        blame_variable(self, site->object.variable);
    else if (is_own_extent)
        blame_argument(self, (size_t)site->parameter);
    else if (self->bounds.begin)
        blame_allocation(self);
    return self->owner.size;
}

static void describe_stray(inquiry *self, hk_text *where) {
    const check_word address = self->record->address;
    const hk_fault_space space = self->fault.space;
    self->fault.kind = space == HK_SPACE_GLOBAL ? HK_FAULT_INVALID_ADDRESS : HK_FAULT_OUT_OF_BOUNDS;
    if (space == HK_SPACE_SHARED || space == HK_SPACE_LOCAL)
        hk_text_appendf(where, "outside every %s array",
                        space == HK_SPACE_SHARED ? "shared" : "local");
    else if (address + CHECK_NULL_PAGE < 2 * (check_word)CHECK_NULL_PAGE)
        hk_text_appendf(where, "at offset %" PRId64 " from a null pointer", (int64_t)address);
    else
        hk_text_appendf(where, "at 0x%llx, which was never allocated or has been freed", address);
    if (self->site->parameter < 0) return;
    open_argument(self, (size_t)self->site->parameter);
    hk_text_appendf(where, ", reached through %s)", hk_text_string(&self->owner));
}

static void describe_miss(inquiry *self, hk_text *where) {
    hk_fault *fault = &self->fault;
    fault->extent = extent_of(self);
    fault->offset = (int64_t)(self->record->address - self->bounds.begin);
    const bool is_before = fault->offset < 0;
    const bool is_outside = is_before || fault->offset > fault->extent - fault->size;
    const bool is_aligned = self->record->address % self->site->alignment == 0;
    if (!fault->kind)
        fault->kind = is_outside   ? HK_FAULT_OUT_OF_BOUNDS
                      : is_aligned ? HK_FAULT_FORBIDDEN
                                   : HK_FAULT_MISALIGNED;
    if (fault->kind == HK_FAULT_OUT_OF_BOUNDS) {
        const uint64_t offset = (uint64_t)fault->offset;
        const uint64_t by = is_before ? -offset : offset + (uint64_t)(fault->size - fault->extent);
        hk_text_appendf(where, "%" PRIu64 " byte%s %s of ", by, plural((int64_t)by),
                        is_before ? "before the start" : "past the end");
    } else {
        hk_text_appendf(where, "at offset %" PRId64 " in ", fault->offset);
    }
    hk_text_append(where, hk_text_string(&self->owner));
    if (fault->kind == HK_FAULT_MISALIGNED)
        hk_text_appendf(where, ": its address must be a multiple of %u", self->site->alignment);
}

static void describe_access(inquiry *self) {
    static const char *const problems[] = {[HK_FAULT_OUT_OF_BOUNDS] = "out-of-bounds",
                                           [HK_FAULT_MISALIGNED] = "misaligned",
                                           [HK_FAULT_USE_AFTER_FREE] = "use after free:",
                                           [HK_FAULT_INVALID_ADDRESS] = "invalid",
                                           [HK_FAULT_FORBIDDEN] = "forbidden"};
    static const hk_fault_space windows[] = {HK_SPACE_GLOBAL, HK_SPACE_SHARED, HK_SPACE_LOCAL};
    hk_fault *fault = &self->fault;
    hk_text where = {0};
    fault->access = self->site->access;
    fault->size = self->record->size;
    fault->space = self->site->space ? hk_ptx_fault_space(self->site->space)
                                     : windows[self->record->window % HK_COUNT(windows)];
    if (find_owner(self))
        describe_miss(self, &where);
    else
        describe_stray(self, &where);
    hk_text_appendf(&self->description, "%s %s of %" PRId64 " byte%s, %s", problems[fault->kind],
                    hk_access_name(fault->access), fault->size, plural(fault->size),
                    hk_text_string(&where));
    hk_text_free(&where);
}

static void append_remark(const inquiry *self, hk_text *remark) {
    const bool was_cut_short = self->outcome->report->was_cut_short;
    if (!self->fault.source)
        hk_text_appendf(remark, "This is line %u of the PTX. ", self->site->ptx_line);
    hk_text_appendf(remark, "The launch had %" PRId64 " fault%s%s.", self->fault.count,
                    plural(self->fault.count), was_cut_short ? " before it was cut short" : "");
    if (self->fault.access) hk_text_append(remark, " No bad access took place.");
}

hk_status hk_explain(const hk_outcome *outcome) {
    const check_fault *record = &outcome->report->first;
    inquiry self = {
        .outcome = outcome, .record = record, .fault = hk_blank_fault(), .bounds = record->bounds};
    hk_text remark = {0};
    self.fault.kernel = outcome->signature->name;
    if (record->site - 1 >= outcome->plan->site_count)
        return hk_fail_fault(&self.fault, "kernel %s faulted, and its report was overwritten",
                             self.fault.kernel);
    self.site = &outcome->plan->sites[record->site - 1];
    self.fault.kind = self.site->kind;
    self.fault.count = (int64_t)outcome->report->fault_count;
    self.fault.source = lines_of(&self);
    split(record->thread % (1 << CHECK_THREAD_BITS), outcome->block, self.fault.thread);
    split(record->thread >> CHECK_THREAD_BITS, outcome->grid, self.fault.block);
    if (self.fault.kind == HK_FAULT_ASSERT)
        describe_assert(&self);
    else if (self.fault.kind == HK_FAULT_TRAP)
        hk_text_append(&self.description, "it ran into a trap");
    else if (self.fault.kind == HK_FAULT_INVALID_ADDRESS)
        hk_text_append(&self.description, "call through a null pointer");
    else
        describe_access(&self);
    self.fault.description = hk_text_string(&self.description);
    append_remark(&self, &remark);
    const hk_status status = hk_word_fault(outcome->plan, &self.fault, hk_text_string(&remark));
    hk_text_free(&remark);
    hk_text_free(&self.owner);
    hk_text_free(&self.description);
    hk_arena_free(&self.arena);
    return status;
}
