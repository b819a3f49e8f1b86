#include "jit/layout.h"

#include <stdlib.h>
#include <string.h>

#include "jit/parameters.h"

enum { MAX_DEPTH = 64, MAX_VISITS = 16384 };
enum { BOOLEAN = 2, FLOAT = 4, SIGNED = 5, SIGNED_CHAR = 6 };

typedef struct member_field {
    hk_field field;
    bool takes_either_sign;
} member_field;

typedef struct flattener {
    const hk_dwarf *dwarf;
    hk_arena *arena;
    member_field *fields;
    size_t count;
    size_t capacity;
    size_t visits;
    uint32_t alignment;
} flattener;

/* Where a member is, and what messages call it: "corner[1].x". */
typedef struct place {
    const char *name;
    uint64_t offset;
    int depth;
} place;

static const hk_die *underlying(const hk_dwarf *dwarf, const hk_die *user) {
    const hk_die *type = hk_die_type(dwarf, user);
    for (int depth = 0; type && depth < MAX_DEPTH; depth++, type = hk_die_type(dwarf, type))
        if (type->tag != DW_TAG_TYPEDEF && type->tag != DW_TAG_CONST &&
            type->tag != DW_TAG_VOLATILE && type->tag != DW_TAG_RESTRICT)
            return type;
    return NULL;
}

/* The elements of an array of any rank, and how many. Anything else is its own one element. */
static const hk_die *element_of(const hk_dwarf *dwarf, const hk_die *type, uint64_t *count) {
    *count = 1;
    for (int depth = 0; type && type->tag == DW_TAG_ARRAY; depth++) {
        for (const hk_die *axis = NULL; (axis = hk_die_child(dwarf, type, axis));)
            if (__builtin_mul_overflow(*count, axis->count, count)) return NULL;
        type = depth < MAX_DEPTH ? underlying(dwarf, type) : NULL;
    }
    return type;
}

static hk_dtype dtype_of_size(hk_dtype first, hk_dtype last, uint64_t size) {
    for (hk_dtype dtype = first; dtype <= last; dtype++)
        if (hk_dtype_size(dtype) == size) return dtype;
    return HK_VOID;
}

static hk_dtype dtype_of_number(const hk_die *type) {
    if (type->encoding == BOOLEAN) return HK_BOOL;
    if (type->encoding == FLOAT) return dtype_of_size(HK_FLOAT32, HK_FLOAT64, type->size);
    if (type->tag == DW_TAG_ENUM || type->encoding == SIGNED || type->encoding == SIGNED_CHAR)
        return dtype_of_size(HK_INT8, HK_INT64, type->size);
    return dtype_of_size(HK_UINT8, HK_UINT64, type->size);
}

/* DWARF from NVRTC has no namespaces, so a class is known by its last name and its size. */
static bool is_number_class(const hk_dwarf *dwarf, const hk_die *type, hk_element *element) {
    if (!type->name) return false;
    bool is_known = hk_element_of_class(type->name, element);
    const hk_die *first = hk_die_child(dwarf, type, NULL);
    if (hk_starts_with(type->name, "complex<") ||
        (first && first->name && strcmp(first->name, "bits") == 0)) {
        char *qualified = hk_format("hk::%s", type->name);
        is_known = qualified && hk_element_of_class(qualified, element);
        free(qualified);
        /* Not every library aligns a complex number to its size. */
        if (is_known && element->dtype >= HK_COMPLEX64) element->alignment /= 2;
    }
    return is_known && hk_dtype_size(element->dtype) * element->lanes == type->size;
}

static bool is_numbers(const hk_dwarf *dwarf, const hk_die *type, hk_element *element) {
    hk_dtype dtype = HK_UINT64;
    if (type->tag == DW_TAG_NUMBER || type->tag == DW_TAG_ENUM)
        dtype = dtype_of_number(type);
    else if (type->tag != DW_TAG_POINTER && type->tag != DW_TAG_REFERENCE)
        return is_number_class(dwarf, type, element);
    *element = (hk_element){dtype, 1, (uint32_t)hk_dtype_size(dtype)};
    return dtype != HK_VOID;
}

static bool add_field(flattener *state, const hk_die *type, place at, hk_element element,
                      uint64_t count) {
    bool takes_either_sign =
        type->tag == DW_TAG_ENUM || (type->name && strcmp(type->name, "char") == 0);
    hk_field field = {hk_arena_string(state->arena, at.name, strlen(at.name)), at.offset,
                      count * element.lanes, element.dtype};
    if (!field.name || hk_reserve((void *)&state->fields, &state->capacity, state->count + 1,
                                  sizeof *state->fields) != HK_OK)
        return false;
    if (count) state->fields[state->count++] = (member_field){field, takes_either_sign};
    if (element.alignment > state->alignment) state->alignment = element.alignment;
    return true;
}

static bool add_value(flattener *state, const hk_die *type, place at);

static bool add_members(flattener *state, const hk_die *record, place at) {
    if ((record->tag != DW_TAG_STRUCT && record->tag != DW_TAG_CLASS) || record->is_declaration)
        return false;
    for (const hk_die *member = NULL; (member = hk_die_child(state->dwarf, record, member));) {
        if ((member->tag != DW_TAG_MEMBER && member->tag != DW_TAG_BASE_CLASS) ||
            member->is_declaration)
            continue;
        if (member->is_bit_field || !member->has_offset) return false;
        /* NVRTC 12 makes a base class a member with this prefix. */
        bool is_named = member->name && !hk_starts_with(member->name, "__b_");
        char *name = hk_format("%s%s%s", at.name, is_named && *at.name ? "." : "",
                               is_named ? member->name : "");
        bool is_added = name && add_value(state, underlying(state->dwarf, member),
                                          (place){name, at.offset + member->offset, at.depth + 1});
        free(name);
        if (!is_added) return false;
    }
    return true;
}

static bool add_value(flattener *state, const hk_die *type, place at) {
    uint64_t count = 0;
    hk_element numbers;
    const hk_die *element = element_of(state->dwarf, type, &count);
    if (!element || at.depth > MAX_DEPTH || ++state->visits > MAX_VISITS) return false;
    if (is_numbers(state->dwarf, element, &numbers))
        return add_field(state, element, at, numbers, count);
    if (element == type) return add_members(state, type, at);
    for (uint64_t i = 0; i < count; i++) {
        char *name = hk_format("%s[%llu]", at.name, (unsigned long long)i);
        bool is_added = name && add_value(state, element,
                                          (place){name, at.offset + i * element->size, at.depth});
        free(name);
        if (!is_added) return false;
    }
    return true;
}

static int by_offset(const void *left, const void *right) {
    uint64_t a = ((const member_field *)left)->field.offset;
    uint64_t b = ((const member_field *)right)->field.offset;
    return (a > b) - (a < b);
}

static void finish(flattener *state, uint64_t size, hk_parameter_details *details) {
    hk_layout *layout = hk_arena_alloc(state->arena, 1, sizeof *layout);
    hk_field *fields = hk_arena_alloc(state->arena, state->count, sizeof *fields);
    bool *takes_either_sign = hk_arena_alloc(state->arena, state->count, sizeof(bool));
    if (!layout || !fields || !takes_either_sign) return;
    if (state->fields) qsort(state->fields, state->count, sizeof *state->fields, by_offset);
    for (size_t i = 0; i < state->count; i++) {
        fields[i] = state->fields[i].field;
        takes_either_sign[i] = state->fields[i].takes_either_sign;
    }
    *layout = (hk_layout){size, state->count, fields};
    details->layout = layout;
    details->alignment = state->alignment;
    details->takes_either_sign = takes_either_sign;
}

void hk_describe_record(const hk_dwarf *dwarf, const hk_die *parameter, hk_arena *arena,
                        hk_parameter_details *details) {
    const hk_die *type = underlying(dwarf, parameter);
    if (type && (type->tag == DW_TAG_POINTER || type->tag == DW_TAG_REFERENCE))
        type = underlying(dwarf, type);
    uint64_t count = 0;
    type = element_of(dwarf, type, &count);
    flattener state = {.dwarf = dwarf, .arena = arena, .alignment = 1};
    if (type && type->size && add_value(&state, type, (place){.name = ""}))
        finish(&state, type->size, details);
    free(state.fields);
}
