#include "jit/dwarf.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "jit/tokens.h"

enum { MAX_ABBREVIATIONS = 4096, OP_PLUS_CONSTANT = 0x23 };

enum {
    AT_NAME = 0x03,
    AT_BYTE_SIZE = 0x0B,
    AT_BIT_SIZE = 0x0D,
    AT_UPPER_BOUND = 0x2F,
    AT_COUNT = 0x37,
    AT_MEMBER_LOCATION = 0x38,
    AT_DECLARATION = 0x3C,
    AT_ENCODING = 0x3E,
    AT_TYPE = 0x49,
    AT_LINKAGE_NAME = 0x6E,
    AT_OLD_LINKAGE_NAME = 0x2007
};

enum {
    FORM_ADDRESS = 0x01,
    FORM_BLOCK_2 = 0x03,
    FORM_BLOCK_4 = 0x04,
    FORM_DATA_2 = 0x05,
    FORM_DATA_4 = 0x06,
    FORM_DATA_8 = 0x07,
    FORM_STRING = 0x08,
    FORM_BLOCK = 0x09,
    FORM_BLOCK_1 = 0x0A,
    FORM_DATA_1 = 0x0B,
    FORM_FLAG = 0x0C,
    FORM_SIGNED = 0x0D,
    FORM_UNSIGNED = 0x0F,
    FORM_REFERENCE_4 = 0x13,
    FORM_SECTION_OFFSET = 0x17,
    FORM_EXPRESSION = 0x18,
    FORM_PRESENT = 0x19
};

/* Reading past the end gives zeros and sets `failed`. */
typedef struct cursor {
    const char *at;
    const char *end;
    bool failed;
} cursor;

typedef struct value {
    uint64_t number;
    const char *string;
    cursor block;
} value;

void hk_ptx_read_section(const char *ptx, const char *name, hk_text *bytes) {
    hk_lexeme at = {.start = ""};
    for (const char *next = ptx; !hk_lexeme_is(at, name); next = at.start) {
        next = strstr(next, ".section");
        if (!next) return;
        at = hk_lexeme_after(hk_lexeme_first(next + strlen(".section")));
    }
    size_t width = 0;
    for (; at.kind && !hk_lexeme_is(at, "}"); at = hk_lexeme_after(at)) {
        bool is_width = hk_lexeme_among(at, "b8 b16 b32 b64") && at.start[-1] == '.';
        if (is_width) width = strtoul(at.start + 1, NULL, 10) / 8;
        if (!is_width && !hk_lexeme_is(at, ",")) continue;
        uint64_t number = strtoull(hk_lexeme_after(at).start, NULL, 0);
        hk_text_append_bytes(bytes, &number, width);
    }
}

static cursor cursor_over(const hk_text *bytes) {
    return (cursor){hk_text_string(bytes), hk_text_string(bytes) + bytes->size, false};
}

static cursor take(cursor *in, uint64_t size) {
    if (size > (uint64_t)(in->end - in->at)) {
        *in = (cursor){in->end, in->end, true};
        return *in;
    }
    in->at += size;
    return (cursor){in->at - size, in->at, false};
}

static uint64_t read_fixed(cursor *in, size_t size) {
    uint64_t number = 0;
    cursor bytes = take(in, size);
    if (!bytes.failed) memcpy(&number, bytes.at, size);
    return number;
}

static uint64_t read_varying(cursor *in) {
    uint64_t number = 0;
    for (uint64_t shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
        byte = read_fixed(in, 1);
        if (shift < 64) number |= (byte & 0x7F) << shift;
    }
    return number;
}

static value read_value(cursor *in, uint64_t form) {
    switch (form) {
    case FORM_DATA_1:
    case FORM_FLAG: return (value){.number = read_fixed(in, 1)};
    case FORM_DATA_2: return (value){.number = read_fixed(in, 2)};
    case FORM_DATA_4:
    case FORM_REFERENCE_4:
    case FORM_SECTION_OFFSET: return (value){.number = read_fixed(in, 4)};
    case FORM_DATA_8:
    case FORM_ADDRESS: return (value){.number = read_fixed(in, 8)};
    case FORM_SIGNED:
    case FORM_UNSIGNED: return (value){.number = read_varying(in)};
    case FORM_PRESENT: return (value){.number = 1};
    case FORM_BLOCK_1: return (value){.block = take(in, read_fixed(in, 1))};
    case FORM_BLOCK_2: return (value){.block = take(in, read_fixed(in, 2))};
    case FORM_BLOCK_4: return (value){.block = take(in, read_fixed(in, 4))};
    case FORM_BLOCK:
    case FORM_EXPRESSION: return (value){.block = take(in, read_varying(in))};
    case FORM_STRING: return (value){.string = take(in, strlen(in->at) + 1).at};
    default: in->failed = true; return (value){0};
    }
}

static void set_attribute(hk_die *die, uint64_t attribute, value given) {
    switch (attribute) {
    case AT_NAME: die->name = given.string; break;
    case AT_LINKAGE_NAME:
    case AT_OLD_LINKAGE_NAME: die->symbol = given.string; break;
    case AT_TYPE: die->type = given.number; break;
    case AT_BYTE_SIZE: die->size = given.number; break;
    case AT_COUNT: die->count = given.number; break;
    case AT_UPPER_BOUND: die->count = given.number + 1; break;
    case AT_ENCODING: die->encoding = given.number; break;
    case AT_BIT_SIZE: die->is_bit_field = true; break;
    case AT_DECLARATION: die->is_declaration = given.number != 0; break;
    case AT_MEMBER_LOCATION:
        die->has_offset = !given.block.at || read_fixed(&given.block, 1) == OP_PLUS_CONSTANT;
        die->offset = given.block.at ? read_varying(&given.block) : given.number;
        break;
    default: break;
    }
}

/* An abbreviation is a tag, whether children follow, and pairs of an attribute and its form. */
static bool index_abbreviations(cursor in, cursor *starts) {
    for (uint64_t code; (code = read_varying(&in));) {
        if (code >= MAX_ABBREVIATIONS) return false;
        starts[code] = in;
        read_varying(&in);
        read_fixed(&in, 1);
        while (read_varying(&in)) read_varying(&in);
        read_varying(&in);
    }
    return !in.failed;
}

static bool read_entries(cursor in, const cursor *abbreviations, hk_dwarf *dwarf) {
    const char *section = in.at;
    in = take(&in, read_fixed(&in, 4));
    uint64_t version = read_fixed(&in, 2);
    take(&in, 5); /* where the abbreviations are, and an address's size */
    if (version < 2 || version > 4) return false;
    for (size_t depth = 0; in.at < in.end && !in.failed;) {
        hk_die die = {.position = (uint64_t)(in.at - section), .depth = depth};
        uint64_t code = read_varying(&in);
        if (!code) {
            depth -= depth > 0;
            continue;
        }
        if (code >= MAX_ABBREVIATIONS || !abbreviations[code].at) return false;
        cursor shape = abbreviations[code];
        die.tag = read_varying(&shape);
        depth += read_fixed(&shape, 1) != 0;
        for (uint64_t attribute; (attribute = read_varying(&shape));)
            set_attribute(&die, attribute, read_value(&in, read_varying(&shape)));
        if (hk_reserve((void *)&dwarf->dies, &dwarf->capacity, dwarf->count + 1, sizeof die) !=
            HK_OK)
            return false;
        dwarf->dies[dwarf->count++] = die;
    }
    return !in.failed;
}

bool hk_dwarf_read(const hk_text *abbreviations, const hk_text *info, hk_dwarf *dwarf) {
    cursor *starts = calloc(MAX_ABBREVIATIONS, sizeof *starts);
    bool is_read = starts && index_abbreviations(cursor_over(abbreviations), starts) &&
                   read_entries(cursor_over(info), starts, dwarf);
    free(starts);
    return is_read;
}

static int compare_position(const void *position, const void *die) {
    uint64_t a = *(const uint64_t *)position;
    uint64_t b = ((const hk_die *)die)->position;
    return (a > b) - (a < b);
}

const hk_die *hk_die_type(const hk_dwarf *dwarf, const hk_die *die) {
    return bsearch(&die->type, dwarf->dies, dwarf->count, sizeof *die, compare_position);
}

const hk_die *hk_die_child(const hk_dwarf *dwarf, const hk_die *parent, const hk_die *previous) {
    const hk_die *end = dwarf->dies + dwarf->count;
    for (const hk_die *die = (previous ? previous : parent) + 1;
         die < end && die->depth > parent->depth; die++)
        if (die->depth == parent->depth + 1) return die;
    return NULL;
}
