/* PTX text as a tree. The parser knows PTX's grammar and scopes, and nothing of what an opcode
 * means. Statements keep their place in the text, so that a pass can rewrite it by splicing. */
#ifndef HK_PTX_PTX_H
#define HK_PTX_PTX_H

#include "base/alloc.h"

/* Input past these limits is refused. */
enum {
    HK_PTX_MAX_TEXT_BYTES = 256 << 20,
    HK_PTX_MAX_TOKEN_BYTES = 64 << 10,
    HK_PTX_MAX_NESTING = 64,        /* of scopes, initialisers and expressions together */
    HK_PTX_MAX_OPERANDS = 256,      /* of an instruction, or in one of its lists */
    HK_PTX_MAX_MODIFIERS = 16,      /* of an instruction */
    HK_PTX_MAX_REGISTERS = 1 << 22, /* of a function */
    HK_PTX_MAX_VARIABLE_BYTES = 1 << 30,
    HK_PTX_MAX_INITIAL_BYTES = 256 << 20, /* of all initialisers, with the gaps in them */
    HK_PTX_MAX_ALIGNMENT = 1 << 16
};

/* X(enumerator, spelling, bits) */
#define HK_PTX_TYPES(X)                                                                            \
    X(PRED, "pred", 1)                                                                             \
    X(B1, "b1", 1)                                                                                 \
    X(B8, "b8", 8)                                                                                 \
    X(B16, "b16", 16)                                                                              \
    X(B32, "b32", 32)                                                                              \
    X(B64, "b64", 64)                                                                              \
    X(B128, "b128", 128)                                                                           \
    X(U4, "u4", 4)                                                                                 \
    X(U8, "u8", 8)                                                                                 \
    X(U16, "u16", 16)                                                                              \
    X(U32, "u32", 32)                                                                              \
    X(U64, "u64", 64)                                                                              \
    X(S4, "s4", 4)                                                                                 \
    X(S8, "s8", 8)                                                                                 \
    X(S16, "s16", 16)                                                                              \
    X(S32, "s32", 32)                                                                              \
    X(S64, "s64", 64)                                                                              \
    X(F16, "f16", 16)                                                                              \
    X(F16X2, "f16x2", 32)                                                                          \
    X(BF16, "bf16", 16)                                                                            \
    X(BF16X2, "bf16x2", 32)                                                                        \
    X(TF32, "tf32", 32)                                                                            \
    X(F32, "f32", 32)                                                                              \
    X(F64, "f64", 64)

#define HK_PTX_ENUMERATOR(name, spelling, bits) HK_PTX_##name,
typedef enum hk_ptx_type { HK_PTX_NO_TYPE, HK_PTX_TYPES(HK_PTX_ENUMERATOR) } hk_ptx_type;
#undef HK_PTX_ENUMERATOR

typedef enum hk_ptx_space {
    HK_PTX_GENERIC,
    HK_PTX_REG,
    HK_PTX_GLOBAL,
    HK_PTX_CONST,
    HK_PTX_SHARED,
    HK_PTX_LOCAL,
    HK_PTX_PARAM
} hk_ptx_space;

typedef enum hk_ptx_linkage {
    HK_PTX_INTERNAL,
    HK_PTX_EXTERN,
    HK_PTX_WEAK, /* also .common */
    HK_PTX_VISIBLE
} hk_ptx_linkage;

/* An address in an initialiser, which only a linker can fill in. */
typedef struct hk_ptx_relocation {
    struct hk_ptx_relocation *next;
    const char *name;
    uint64_t addend;
    uint64_t offset; /* in the variable */
    uint32_t size;
    uint32_t shift; /* a packed struct takes an address a byte at a time */
} hk_ptx_relocation;

typedef struct hk_ptx_variable {
    struct hk_ptx_variable *next;
    const char *name;
    uint32_t ptx_line;
    hk_ptx_space space;
    hk_ptx_type type;
    hk_ptx_linkage linkage;
    bool managed;
    bool is_inner; /* declared in a function's inner scope, or after its first instruction */
    uint32_t alignment;
    uint64_t size;   /* 0 for an array of unknown size */
    uint32_t range;  /* the N of `%r<N>`, else 0 */
    uint32_t number; /* counts a function's registers, or else the module's other variables */
    const unsigned char *initial;
    uint64_t initial_size; /* the rest is zero */
    hk_ptx_relocation *relocations;
} hk_ptx_variable;

typedef enum hk_ptx_operand_kind {
    HK_PTX_NAME,    /* %r1, !%p1, %tid.x, table+8 */
    HK_PTX_INTEGER, /* a constant expression's value */
    HK_PTX_FLOAT,   /* the bits of an f32 */
    HK_PTX_DOUBLE,  /* the bits of an f64 */
    HK_PTX_SINK,    /* _ */
    HK_PTX_ADDRESS, /* [items] */
    HK_PTX_VECTOR,  /* {items} */
    HK_PTX_LIST,    /* (items) */
    HK_PTX_PAIR     /* item|item */
} hk_ptx_operand_kind;

typedef struct hk_ptx_operand {
    hk_ptx_operand_kind kind;
    bool negated; /* by ! or - */
    const char *name;
    const char *suffix; /* without its dot, or NULL */
    uint64_t value;     /* a constant, or what is added to a name */
    /* What the function declares under the name. With neither, it is the module's or PTX's. */
    const hk_ptx_variable *variable;
    const struct hk_ptx_statement *label;
    uint32_t index; /* the 7 of %r7, in a range of registers */
    uint32_t count;
    struct hk_ptx_operand *items;
} hk_ptx_operand;

/* What a .loc says. */
typedef struct hk_ptx_location {
    uint32_t file;
    uint32_t line;
    const struct hk_ptx_location *inlined_at;
} hk_ptx_location;

typedef enum hk_ptx_statement_kind {
    HK_PTX_INSTRUCTION,
    HK_PTX_LABEL,
    HK_PTX_TARGETS,  /* name: .branchtargets or .calltargets, with the targets as operands */
    HK_PTX_PROTOTYPE /* name: .callprototype */
} hk_ptx_statement_kind;

typedef struct hk_ptx_statement {
    struct hk_ptx_statement *next;
    hk_ptx_statement_kind kind;
    uint32_t number; /* counts the function's statements */
    uint32_t ptx_line;
    uint32_t begin, end; /* bytes of the text */
    const struct hk_ptx_scope *scope;
    const hk_ptx_location *location; /* NULL without line information */
    const char *name;                /* the label, or the opcode up to its first dot */
    const char **modifiers;          /* without their dots */
    uint32_t modifier_count;
    uint32_t operand_count;
    hk_ptx_operand *operands;
    hk_ptx_operand *guard; /* NULL if there is none */
} hk_ptx_statement;

typedef struct hk_ptx_function {
    struct hk_ptx_function *next;
    const char *name;
    uint32_t ptx_line;
    hk_ptx_linkage linkage;
    bool is_kernel;
    bool has_body;
    uint32_t body_begin;  /* the byte of the text that opens the body */
    const char *alias_of; /* NULL unless this is an .alias */
    hk_ptx_variable *results;
    hk_ptx_variable *parameters;
    hk_ptx_variable *variables; /* of all its scopes, registers included */
    hk_ptx_statement *statements;
    const hk_ptx_statement *first_instruction; /* NULL if it has only labels */
    uint32_t statement_count;
    uint32_t register_count;
    uint32_t max_threads[3];      /* .maxntid, or zeros */
    uint32_t required_threads[3]; /* .reqntid, or zeros */
    uint32_t max_registers;       /* .maxnreg, or 0 */
} hk_ptx_function;

typedef struct hk_ptx_file {
    struct hk_ptx_file *next;
    uint32_t number;
    const char *name;
} hk_ptx_file;

typedef struct hk_ptx_module {
    uint32_t version; /* 87 for 8.7 */
    uint32_t target;  /* 80 for sm_80 */
    uint32_t address_bits;
    uint32_t header_end; /* the byte of the text where declarations can start */
    hk_ptx_variable *variables;
    uint32_t variable_count; /* those in functions too, but for registers */
    hk_ptx_function *functions;
    hk_ptx_file *files;
    hk_arena arena;
} hk_ptx_module;

/* Fails with HK_ERROR_COMPILE and the line. The tree does not point into the text. */
hk_status hk_ptx_parse(const char *text, size_t size, hk_ptx_module **module);
void hk_ptx_module_free(hk_ptx_module *module);

/* NULL if no .file has that number. */
const char *hk_ptx_file_name(const hk_ptx_module *module, uint32_t number);

/* The line that everything else was inlined into. Takes NULL. */
const hk_ptx_location *hk_ptx_outermost(const hk_ptx_location *location);

/* These take a word without its dot, and give HK_PTX_NO_TYPE or HK_PTX_GENERIC for any other. */
hk_ptx_type hk_ptx_type_named(const char *word);
hk_ptx_space hk_ptx_space_named(const char *word);

hk_fault_space hk_ptx_fault_space(hk_ptx_space space);

bool hk_ptx_has_modifier(const hk_ptx_statement *statement, const char *word);

uint32_t hk_ptx_type_bits(hk_ptx_type type);

/* The bits of a constant operand as a value of that type. False if it cannot be one. */
bool hk_ptx_constant_bits(const hk_ptx_operand *constant, hk_ptx_type type, uint64_t *bits);

#endif
