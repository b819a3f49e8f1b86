/* What one instruction does to the origin of a pointer. A wrong origin would blame a correct
 * kernel, so any doubt gives HK_ORIGIN_LOST, which only makes the check less exact. */
#include <string.h>

#include "check/accesses.h"
#include "check/origins.h"

static const hk_origin number = {.kind = HK_ORIGIN_NUMBER};
static const hk_origin lost = {.kind = HK_ORIGIN_LOST};

static hk_origin fixed(hk_origins *origins, const hk_ptx_variable *variable, uint64_t offset,
                       const hk_source *source) {
    const bool is_object = source->object.variable;
    const uint64_t key[] = {(uintptr_t)variable, offset, source->object.size, is_object};
    uintptr_t found = (uintptr_t)hk_map_get(&origins->source_numbers, key, sizeof key);
    if (!found && origins->status == HK_OK) {
        origins->status = hk_reserve(&origins->sources, &origins->source_capacity,
                                     origins->source_count + 1, sizeof *source);
        if (origins->status != HK_OK) return lost;
        origins->sources[origins->source_count] = *source;
        found = ++origins->source_count;
        origins->status = hk_map_put(&origins->source_numbers, key, sizeof key, (void *)found);
    }
    return found ? (hk_origin){HK_ORIGIN_FIXED, is_object, (uint32_t)found - 1} : lost;
}

static hk_origin of_object(hk_origins *origins, hk_object object) {
    return fixed(origins, object.variable, object.offset, &(hk_source){.object = object});
}

/* Gives the parameter's place, and its first slot. */
static bool find_parameter(const hk_origins *origins, const hk_ptx_variable *variable,
                           hk_word *word) {
    *word = (hk_word){0};
    const hk_ptx_variable *each = origins->function->parameters;
    for (; each && each != variable; each = each->next) {
        word->parameter++;
        word->slot += hk_word_count(each);
    }
    return each && origins->function->is_kernel;
}

static hk_origin of_variable(hk_origins *origins, const hk_ptx_variable *variable) {
    hk_word unused;
    const bool is_windowed = variable->space != HK_PTX_GLOBAL && variable->space != HK_PTX_CONST;
    const bool is_named_everywhere = variable->space == HK_PTX_PARAM
                                         ? find_parameter(origins, variable, &unused)
                                         : !variable->is_inner;
    if (is_named_everywhere && (variable->size || variable->space == HK_PTX_SHARED))
        return of_object(origins, (hk_object){variable, 0, variable->size});
    if (is_windowed) origins->open |= CHECK_OPEN_WINDOWS;
    return lost;
}

hk_origin hk_origin_of(hk_origins *origins, const hk_ptx_operand *operand) {
    if (operand->kind != HK_PTX_NAME || operand->label) return number;
    if (hk_is_register(operand))
        return origins->registers[operand->variable->number + operand->index];
    const hk_ptx_variable *variable = operand->variable;
    if (!variable) variable = hk_map_get(origins->globals, operand->name, strlen(operand->name));
    if (variable) return of_variable(origins, variable);
    if (hk_starts_with(operand->name, "%reserved_smem")) origins->open |= CHECK_OPEN_WINDOWS;
    return number;
}

static hk_flow plain(hk_origin origin) { return (hk_flow){.origin = origin}; }

static hk_flow copy(hk_origins *origins, const hk_ptx_operand *from) {
    return (hk_flow){HK_FLOW_COPY, hk_origin_of(origins, from), {from}};
}

static bool is_same(hk_origin a, hk_origin b) {
    return a.kind == HK_ORIGIN_FIXED && b.kind == HK_ORIGIN_FIXED && a.source == b.source;
}

static hk_flow sum(hk_origins *origins, const hk_ptx_operand *operands) {
    const hk_origin a = hk_origin_of(origins, &operands[0]);
    const hk_origin b = hk_origin_of(origins, &operands[1]);
    if (!a.kind || !b.kind) return (hk_flow){0};
    if (a.kind == HK_ORIGIN_LOST || b.kind == HK_ORIGIN_LOST || (a.is_pointer && b.is_pointer))
        return plain(lost);
    if (a.is_pointer || b.kind == HK_ORIGIN_NUMBER) return copy(origins, &operands[0]);
    if (b.is_pointer || a.kind == HK_ORIGIN_NUMBER) return copy(origins, &operands[1]);
    return (hk_flow){HK_FLOW_EITHER, {.kind = HK_ORIGIN_TRACKED}, {&operands[0], &operands[1]}};
}

/* The optimiser can reach one array from another, by adding their difference. */
static hk_flow difference(hk_origins *origins, const hk_ptx_operand *operands) {
    const hk_origin a = hk_origin_of(origins, &operands[0]);
    const hk_origin b = hk_origin_of(origins, &operands[1]);
    if (!a.kind || !b.kind) return (hk_flow){0};
    if (b.kind == HK_ORIGIN_NUMBER) return copy(origins, &operands[0]);
    return plain(is_same(a, b) ? number : lost);
}

static hk_flow unless_pointers(hk_origins *origins, const hk_ptx_operand *operands, int count) {
    hk_origin_kind least_known = HK_ORIGIN_UNSET;
    for (int i = 0; i < count; i++) {
        const hk_origin_kind kind = hk_origin_of(origins, &operands[i]).kind;
        if (!kind) return (hk_flow){0};
        if (kind > least_known) least_known = kind;
    }
    return plain(least_known == HK_ORIGIN_NUMBER ? number : lost);
}

/* A mask rounds a pointer down, or takes its remainder. */
static hk_flow masked(hk_origins *origins, const hk_ptx_statement *statement) {
    enum { WIDEST_ALIGNMENT = 4096 };
    const hk_ptx_operand *operands = statement->operands + 1;
    if (operands[1].kind != HK_PTX_INTEGER) return unless_pointers(origins, operands, 2);
    const bool is_narrow = hk_type_of(statement) == HK_PTX_B32;
    const int64_t mask = is_narrow ? (int32_t)operands[1].value : (int64_t)operands[1].value;
    if (mask < 0 && mask >= -WIDEST_ALIGNMENT) return copy(origins, operands);
    return mask >= 0 && mask < WIDEST_ALIGNMENT ? plain(number)
                                                : unless_pointers(origins, operands, 1);
}

/* Bits set or flipped in a pointer are an offset or a swizzle. Those of another value could be a
 * tag, or undo a linked list's xor. */
static hk_flow with_bits(hk_origins *origins, const hk_ptx_operand *operands) {
    const hk_origin a = hk_origin_of(origins, &operands[0]);
    const hk_origin b = hk_origin_of(origins, &operands[1]);
    if (a.is_pointer && b.kind == HK_ORIGIN_NUMBER) return copy(origins, &operands[0]);
    if (b.is_pointer && a.kind == HK_ORIGIN_NUMBER) return copy(origins, &operands[1]);
    return unless_pointers(origins, operands, 2);
}

static hk_flow selection(hk_origins *origins, const hk_ptx_operand *operands) {
    const hk_origin a = hk_origin_of(origins, &operands[0]);
    const hk_origin b = hk_origin_of(origins, &operands[1]);
    return (hk_flow){HK_FLOW_SELECT, hk_origin_join(a, b), {&operands[0], &operands[1]}};
}

static hk_flow conversion(hk_origins *origins, const hk_ptx_statement *statement) {
    hk_flow flow = copy(origins, &statement->operands[1]);
    if (hk_is_opcode(statement, "cvta")) {
        flow.origin.is_pointer = true;
        return flow.origin.kind == HK_ORIGIN_NUMBER ? plain(lost) : flow;
    }
    const bool keeps_address =
        statement->modifier_count == 2 && strchr("us", statement->modifiers[0][0]) &&
        strchr("us", statement->modifiers[1][0]) && hk_ptx_type_bits(hk_type_of(statement)) >= 32;
    const bool is_integer = !flow.origin.is_pointer && (flow.origin.kind == HK_ORIGIN_FIXED ||
                                                        flow.origin.kind == HK_ORIGIN_TRACKED);
    return keeps_address && !is_integer ? flow : plain(number);
}

static hk_flow load(hk_origins *origins, const hk_ptx_statement *statement, uint32_t index) {
    const hk_ptx_type type = hk_type_of(statement);
    const hk_ptx_operand *address = statement->operands[1].items;
    if (hk_ptx_type_bits(type) != 64 || type == HK_PTX_F64 || !address) return plain(number);
    hk_source source = {0};
    const uint64_t offset = address->value + index * sizeof(check_word);
    if (!address->variable || !find_parameter(origins, address->variable, &source.word) ||
        offset % sizeof(check_word) ||
        offset / sizeof(check_word) >= hk_word_count(address->variable))
        return (hk_flow){HK_FLOW_LOOKUP, {.kind = HK_ORIGIN_TRACKED}, {NULL}};
    const hk_signature *signature = origins->signature;
    if (signature && source.word.parameter < signature->parameter_count &&
        signature->parameters[source.word.parameter].kind == HK_PARAMETER_SCALAR)
        return plain(number);
    source.word.offset = (uint32_t)offset;
    source.word.slot += (uint32_t)(offset / sizeof(check_word));
    return plain(fixed(origins, address->variable, offset, &source));
}

bool hk_names_frame_object(const hk_ptx_statement *statement) {
    const hk_ptx_operand *operands = statement->operands;
    return hk_is_opcode(statement, "add") && hk_type_of(statement) == HK_PTX_U64 &&
           statement->operand_count == 3 && operands[2].kind == HK_PTX_INTEGER &&
           hk_is_register(&operands[1]) && hk_starts_with(operands[1].name, "%SP");
}

static hk_flow frame_object(hk_origins *origins, const hk_ptx_statement *statement) {
    const hk_origin frame = hk_origin_of(origins, &statement->operands[1]);
    if (frame.kind != HK_ORIGIN_FIXED) return sum(origins, statement->operands + 1);
    hk_object object = origins->sources[frame.source].object;
    object.offset = statement->operands[2].value;
    if (object.offset >= object.size) return plain(lost);
    uint64_t end = object.size;
    for (size_t i = 0; i < origins->frame_offset_count; i++) {
        const uint64_t start = origins->frame_offsets[i];
        if (start > object.offset && start < end) end = start;
    }
    object.size = end - object.offset;
    return plain(of_object(origins, object));
}

void hk_note_frame_object(hk_origins *origins, const hk_ptx_statement *statement) {
    if (!hk_names_frame_object(statement) || origins->status != HK_OK) return;
    const uint64_t offset = statement->operands[2].value;
    for (size_t i = 0; i < origins->frame_offset_count; i++)
        if (origins->frame_offsets[i] == offset) return;
    origins->status = hk_reserve(&origins->frame_offsets, &origins->frame_offset_capacity,
                                 origins->frame_offset_count + 1, sizeof offset);
    if (origins->status == HK_OK) origins->frame_offsets[origins->frame_offset_count++] = offset;
}

hk_flow hk_flow_of(hk_origins *origins, const hk_ptx_statement *statement, uint32_t index) {
    const hk_ptx_operand *inputs = statement->operands + 1;
    const uint32_t input_count = statement->operand_count - 1;
    if (hk_is_opcode(statement, "alloca")) origins->open |= CHECK_OPEN_WINDOWS;
    if (hk_is_opcode(statement, "mapa")) origins->open |= CHECK_OPEN_CLUSTER;
    if (input_count && hk_is_opcode(statement, "ld ldu")) return load(origins, statement, index);
    if (hk_register_bits(statement->operands) < 32) return plain(number);
    if (input_count == 1) {
        if (hk_is_opcode(statement, "mov")) return copy(origins, inputs);
        if (hk_is_opcode(statement, "cvt cvta")) return conversion(origins, statement);
        if (hk_is_opcode(statement, "neg not")) return unless_pointers(origins, inputs, 1);
    } else if (input_count == 2) {
        if (hk_names_frame_object(statement)) return frame_object(origins, statement);
        if (hk_is_opcode(statement, "add")) return sum(origins, inputs);
        if (hk_is_opcode(statement, "sub")) return difference(origins, inputs);
        if (hk_is_opcode(statement, "and")) return masked(origins, statement);
        if (hk_is_opcode(statement, "or xor")) return with_bits(origins, inputs);
        if (hk_is_opcode(statement, "min max")) return unless_pointers(origins, inputs, 2);
    } else if (input_count == 3) {
        if (hk_is_opcode(statement, "mad")) return copy(origins, &inputs[2]);
        if (hk_is_opcode(statement, "selp")) return selection(origins, inputs);
    }
    return plain(number);
}
