/* The check before an access: a few instructions in line, and a call if they are not satisfied. */
#include <inttypes.h>

#include "check/rewriter.h"

/* The registers that a test uses. A GPU ignores the upper half of a shared or local address. */
typedef struct frame {
    uint32_t bits;
    const char *address, *begin, *end, *limit;
} frame;

static const frame wide = {64, "%hk_address", "%hk_begin", "%hk_end", "%hk_limit"};
static const frame narrow = {32, "%hk_address32", "%hk_begin32", "%hk_end32", "%hk_limit32"};

static const hk_source *source_of(hk_rewriter *rewriter, const hk_memory_access *access) {
    const hk_origin origin = hk_origin_of(&rewriter->origins, access->address);
    return hk_source_of(&rewriter->origins, origin);
}

/* Its variable is NULL unless the pointer is sure to come from an object of a fitting space. */
static hk_object object_of(hk_rewriter *rewriter, const hk_memory_access *access) {
    const hk_source *source = source_of(rewriter, access);
    const hk_ptx_variable *variable = source ? source->object.variable : NULL;
    if (!variable || (access->space && access->space != variable->space)) return (hk_object){0};
    return source->object;
}

static bool is_forbidden(const hk_memory_access *access, hk_object object) {
    const hk_ptx_space space = object.variable ? object.variable->space : HK_PTX_GLOBAL;
    if (space == HK_PTX_CONST || space == HK_PTX_PARAM) return access->access != HK_FAULT_READ;
    return space == HK_PTX_LOCAL && access->access == HK_FAULT_ATOMIC;
}

bool hk_needs_no_check(hk_rewriter *rewriter, const hk_memory_access *access) {
    const hk_ptx_operand *address = access->address;
    if (access->space == HK_PTX_PARAM && !hk_is_register(address)) return true;
    const hk_object object = object_of(rewriter, access);
    if (!object.variable) return access->space == HK_PTX_PARAM;
    return !hk_is_register(address) && !access->count && !is_forbidden(access, object) &&
           access->size <= object.size && address->value <= object.size - access->size &&
           (address->value | object.variable->alignment) % access->alignment == 0;
}

static void emit_address(hk_rewriter *rewriter, const hk_memory_access *access, frame in,
                         bool is_generic) {
    const hk_ptx_operand *address = access->address;
    const uint32_t given_bits = hk_register_bits(address) == 32 ? 32 : 64;
    const char *first = given_bits == 32 ? narrow.address : wide.address;
    hk_emit_line(rewriter, "mov.u%u %s, %s;", given_bits, first,
                 hk_operand_text(rewriter, address));
    if (address->kind == HK_PTX_NAME && address->value)
        hk_emit_line(rewriter, "add.s%u %s, %s, %" PRId64 ";", given_bits, first, first,
                     (int64_t)address->value);
    if (given_bits != in.bits)
        hk_emit_line(rewriter, "cvt.u%u.u%u %s, %s;", in.bits, given_bits, in.address, first);
    if (is_generic && access->space && access->space != HK_PTX_GLOBAL)
        hk_emit_line(rewriter, "cvta.%s.u64 %s, %s;", hk_space_name(access->space), in.address,
                     in.address);
}

/* Jumps to `allowed` if this thread makes no access after all. Gives the size as an operand. */
static hk_spelling emit_size(hk_rewriter *rewriter, const hk_memory_access *access,
                             const char *allowed) {
    const hk_ptx_operand *unless = access->unless;
    const bool is_partial = access->lanes && access->lanes < 32;
    if (unless || is_partial || access->count) hk_emit_line(rewriter, "mov.pred %%hk_ok, 1;");
    if (unless)
        hk_emit_line(rewriter, "@%s%s bra %s;", unless->negated ? "!" : "", unless->name, allowed);
    if (is_partial)
        hk_emit_line(rewriter,
                     "mov.u32 %%hk_low, %%laneid; setp.ge.u32 %%hk_test, %%hk_low, %u; "
                     "@%%hk_test bra %s;",
                     access->lanes, allowed);
    if (!access->count) return hk_spell("%u", access->size);
    hk_emit_line(rewriter, "mov.b32 %%hk_size, %s; mad.lo.u32 %%hk_size, %%hk_size, %u, %u;",
                 hk_operand_text(rewriter, access->count), access->bytes_per_count, access->size);
    hk_emit_line(rewriter, "setp.eq.u32 %%hk_test, %%hk_size, 0; @%%hk_test bra %s;", allowed);
    return hk_spell("%%hk_size");
}

static frame frame_of(const hk_memory_access *access, hk_object object) {
    return object.variable && (access->space == HK_PTX_SHARED || access->space == HK_PTX_LOCAL)
               ? narrow
               : wide;
}

static void emit_bounds(hk_rewriter *rewriter, const hk_memory_access *access, hk_object object,
                        frame in) {
    const hk_source *source = source_of(rewriter, access);
    if (object.variable)
        hk_emit_object_bounds(rewriter, object, !access->space, in.bits, in.begin, in.end);
    else if (source && (source->object.variable || access->space > HK_PTX_GLOBAL))
        hk_emit_no_bounds(rewriter, in.begin, in.end);
    else
        hk_emit_bounds(rewriter, access->address, in.begin, in.end);
}

/* The comparisons are signed, so that no sum wraps round, and unknown bounds let nothing pass. */
static void emit_range_test(hk_rewriter *rewriter, const hk_memory_access *access, frame in,
                            const char *size) {
    if (access->count && in.bits == 64) {
        hk_emit_line(rewriter, "cvt.u64.u32 %s, %s;", in.limit, size);
        size = in.limit;
    }
    hk_emit_line(rewriter, "sub.s%u %s, %s, %s;", in.bits, in.limit, in.end, size);
    hk_emit_line(rewriter, "setp.ge.s%u %%hk_ok, %s, %s;", in.bits, in.address, in.begin);
    hk_emit_line(rewriter, "setp.le.and.s%u %%hk_ok, %s, %s, %%hk_ok;", in.bits, in.address,
                 in.limit);
}

static void emit_permission_test(hk_rewriter *rewriter, const hk_memory_access *access) {
    static const char exclude[] =
        "isspacep.%s %%hk_barred, %%hk_address; @%%hk_barred mov.pred %%hk_ok, 0;";
    if (access->access != HK_FAULT_READ && rewriter->plan->has_constants)
        hk_emit_line(rewriter, exclude, "const");
    if (access->access == HK_FAULT_ATOMIC) hk_emit_line(rewriter, exclude, "local");
}

static void emit_test(hk_rewriter *rewriter, const hk_memory_access *access, const char *size) {
    const hk_object object = object_of(rewriter, access);
    const frame in = frame_of(access, object);
    emit_address(rewriter, access, in, !object.variable);
    emit_bounds(rewriter, access, object, in);
    if (is_forbidden(access, object)) {
        hk_emit_line(rewriter, "mov.pred %%hk_ok, 0;");
    } else if (!access->count && object.size >= access->size) {
        hk_emit_line(rewriter, "sub.s%u %s, %s, %s;", in.bits, in.limit, in.address, in.begin);
        hk_emit_line(rewriter, "setp.le.u%u %%hk_ok, %s, %" PRIu64 ";", in.bits, in.limit,
                     object.size - access->size);
    } else {
        emit_range_test(rewriter, access, in, size);
    }
    if (!object.variable && !access->space) emit_permission_test(rewriter, access);
    if (access->alignment == 1) return;
    if (in.bits == 64) hk_emit_line(rewriter, "cvt.u32.u64 %s, %s;", narrow.address, in.address);
    hk_emit_line(rewriter,
                 "and.b32 %%hk_low, %s, %u; setp.eq.and.b32 %%hk_ok, %%hk_low, 0, %%hk_ok;",
                 narrow.address, access->alignment - 1);
}

void hk_emit_test(hk_rewriter *rewriter, const hk_memory_access *access) {
    emit_test(rewriter, access, hk_spell("%u", access->size).text);
}

static hk_spelling add_site(hk_rewriter *rewriter, const hk_ptx_statement *statement,
                            const hk_memory_access *access, hk_object object) {
    const hk_source *source = source_of(rewriter, access);
    const bool is_word = source && !source->object.variable;
    const hk_site site = {.access = access->access,
                          .space = access->space,
                          .alignment = access->alignment,
                          .object = object,
                          .parameter = is_word ? (int32_t)source->word.parameter : -1};
    return hk_add_site(rewriter, statement, site);
}

/* Either jumps to `allowed` or goes on, and in both cases sets %hk_ok. */
static void emit_check(hk_rewriter *rewriter, const hk_ptx_statement *statement,
                       const hk_memory_access *access, const char *allowed) {
    const hk_object object = object_of(rewriter, access);
    const frame in = frame_of(access, object);
    const hk_spelling site = add_site(rewriter, statement, access, object);
    const hk_spelling size = emit_size(rewriter, access, allowed);
    emit_test(rewriter, access, size.text);
    hk_emit_line(rewriter, "@%%hk_ok bra %s;", allowed);
    if (in.bits == 32)
        hk_emit_line(rewriter, "cvt.s64.s32 %s, %s; cvt.s64.s32 %s, %s; cvt.s64.s32 %s, %s;",
                     wide.address, in.address, wide.begin, in.begin, wide.end, in.end);
    if (object.variable) {
        hk_emit_call(rewriter, "__hk_record", 0, "48884", site.text, wide.address, wide.begin,
                     wide.end, size.text);
        hk_emit_line(rewriter, "mov.pred %%hk_ok, 0;");
    } else {
        hk_emit_call(rewriter, "__hk_allow", 4, "4888444", site.text, wide.address, wide.begin,
                     wide.end, size.text, hk_spell("%u", access->alignment).text,
                     hk_spell("%d", access->space ? CHECK_READ : (int)access->access).text);
    }
}

static void emit_zeros(hk_rewriter *rewriter, const hk_ptx_statement *statement) {
    uint32_t count = 0;
    const hk_ptx_operand *results = hk_results_of(statement, &count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t bits = hk_register_bits(&results[i]);
        if (bits == 1 || (bits >= 16 && bits <= 64)) hk_emit_zero(rewriter, results[i].name, bits);
    }
}

void hk_emit_guarded(hk_rewriter *rewriter, const hk_ptx_statement *statement,
                     const hk_accesses *accesses) {
    const hk_spelling done = hk_new_label(rewriter);
    bool is_guarded = false;
    hk_copy_up_to(rewriter, statement->begin);
    for (uint32_t i = 0; i < accesses->count; i++) {
        if (hk_needs_no_check(rewriter, &accesses->items[i])) continue;
        if (!is_guarded) hk_emit_skip(rewriter, statement, done.text);
        is_guarded = true;
        const hk_spelling allowed = hk_new_label(rewriter);
        const hk_spelling vote = hk_new_label(rewriter);
        emit_check(rewriter, statement, &accesses->items[i],
                   accesses->is_collective ? vote.text : allowed.text);
        if (accesses->is_collective)
            hk_emit_line(rewriter, "%s: vote.sync.all.pred %%hk_ok, %%hk_ok, 0xFFFFFFFF;",
                         vote.text);
        hk_emit_line(rewriter, "@%%hk_ok bra %s;", allowed.text);
        emit_zeros(rewriter, statement);
        hk_emit_line(rewriter, "bra %s;", done.text);
        hk_emit_line(rewriter, "%s:", allowed.text);
    }
    hk_copy_up_to(rewriter, statement->end);
    if (is_guarded) hk_emit_line(rewriter, "%s:", done.text);
}
