/* Reads the DWARF in the PTX of a -G compile, as far as parameters and structs need it. */
#ifndef HK_JIT_DWARF_H
#define HK_JIT_DWARF_H

#include "base/text.h"

enum {
    DW_TAG_ARRAY = 0x01,
    DW_TAG_CLASS = 0x02,
    DW_TAG_ENUM = 0x04,
    DW_TAG_PARAMETER = 0x05,
    DW_TAG_MEMBER = 0x0D,
    DW_TAG_POINTER = 0x0F,
    DW_TAG_REFERENCE = 0x10,
    DW_TAG_STRUCT = 0x13,
    DW_TAG_TYPEDEF = 0x16,
    DW_TAG_UNION = 0x17,
    DW_TAG_BASE_CLASS = 0x1C,
    DW_TAG_DIMENSION = 0x21,
    DW_TAG_NUMBER = 0x24,
    DW_TAG_CONST = 0x26,
    DW_TAG_FUNCTION = 0x2E,
    DW_TAG_VOLATILE = 0x35,
    DW_TAG_RESTRICT = 0x37
};

/* What an entry does not state is 0 or NULL. */
typedef struct hk_die {
    uint64_t position; /* in the section: how other entries refer to it */
    size_t depth;
    uint64_t tag;
    const char *name;
    const char *symbol;
    uint64_t type;
    uint64_t size;
    uint64_t count; /* of a dimension */
    uint64_t encoding;
    uint64_t offset; /* of a member */
    bool has_offset;
    bool is_bit_field;
    bool is_declaration;
} hk_die;

/* The entries, in order. Their strings point into the `info` that was read. */
typedef struct hk_dwarf {
    hk_die *dies;
    size_t count;
    size_t capacity;
} hk_dwarf;

/* The bytes that the `.section` of that name spells out. Addresses come out as 0. */
void hk_ptx_read_section(const char *ptx, const char *name, hk_text *bytes);

/* False if it cannot be read. Free `dwarf->dies` either way. */
bool hk_dwarf_read(const hk_text *abbreviations, const hk_text *info, hk_dwarf *dwarf);

/* These give NULL if there is none. `previous` is NULL for the first child. */
const hk_die *hk_die_type(const hk_dwarf *dwarf, const hk_die *die);
const hk_die *hk_die_child(const hk_dwarf *dwarf, const hk_die *parent, const hk_die *previous);

#endif
