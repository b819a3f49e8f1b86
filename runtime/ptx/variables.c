/* Declarations of registers, parameters and variables, with their initialisers. */
#include <string.h>

#include "ptx/parser.h"

enum { MOST_DIMENSIONS = 8 };

/* An initialiser's bytes gather in the parser's scratch text. */
typedef struct shape {
    uint32_t element_size;
    uint32_t rank;
    uint32_t extents[MOST_DIMENSIONS + 1]; /* the first is 0 if it is left open */
} shape;

bool hk_parser_at_variable(hk_parser *parser) {
    return parser->token.kind == HK_TOKEN_DOTTED &&
           hk_ptx_space_named(hk_parser_peek_word(parser)) != HK_PTX_GENERIC;
}

static uint32_t parse_alignment(hk_parser *parser) {
    uint32_t alignment = hk_parser_count(parser, "an alignment", HK_PTX_MAX_ALIGNMENT);
    if (!alignment || alignment & (alignment - 1))
        hk_parser_fail(parser, "an alignment of %u is not a power of two", alignment);
    return alignment;
}

/* Reads all that comes before the name, and returns the vector's length. */
static uint32_t parse_qualifiers(hk_parser *parser, hk_ptx_variable *variable) {
    uint32_t vector = 1;
    bool of_pointee = false;
    if (!hk_parser_at_variable(parser)) hk_parser_expected(parser, "a state space");
    variable->space = hk_ptx_space_named(hk_parser_word(parser, HK_TOKEN_DOTTED, "a state space"));
    while (parser->token.kind == HK_TOKEN_DOTTED) {
        const char *word = hk_parser_word(parser, HK_TOKEN_DOTTED, "a type");
        if (strcmp(word, "align") == 0) {
            uint32_t alignment = parse_alignment(parser);
            if (!of_pointee) variable->alignment = alignment;
        } else if (strcmp(word, "attribute") == 0) {
            hk_parser_expect(parser, "(");
            hk_parser_expect(parser, ".managed");
            hk_parser_expect(parser, ")");
            variable->managed = true;
        } else if (strcmp(word, "v2") == 0 || strcmp(word, "v4") == 0) {
            vector = (uint32_t)(word[1] - '0');
        } else if (strcmp(word, "ptr") == 0) {
            of_pointee = true;
        } else if (!variable->type && hk_ptx_type_named(word)) {
            variable->type = hk_ptx_type_named(word);
        } else if (!of_pointee || !hk_ptx_space_named(word)) {
            hk_parser_fail(parser, "`.%s` is not supported in a declaration", word);
        }
    }
    if (!variable->type) hk_parser_expected(parser, "a type");
    if (variable->space == HK_PTX_REG && vector > 1)
        hk_parser_fail(parser, "`.v%u` registers are not supported", vector);
    if (variable->space != HK_PTX_REG && hk_ptx_type_bits(variable->type) < 8)
        hk_parser_fail(parser, "a variable in memory needs a type of whole bytes");
    return vector;
}

static uint64_t size_from(hk_parser *parser, const shape *array, uint32_t dimension) {
    uint64_t size = array->element_size;
    for (uint32_t i = array->rank; i-- > dimension;) {
        size *= array->extents[i];
        if (size <= HK_PTX_MAX_VARIABLE_BYTES) continue;
        hk_parser_fail(parser, "a variable is larger than the limit of 1 GiB");
        return 0;
    }
    return size;
}

static void pad_to(hk_parser *parser, uint64_t size) {
    static const char zeros[256];
    while (parser->scratch.size < size && !parser->scratch.failed) {
        uint64_t missing = size - parser->scratch.size;
        hk_text_append_bytes(&parser->scratch, zeros,
                             missing < sizeof zeros ? missing : sizeof zeros);
    }
}

static void parse_relocation(hk_parser *parser, hk_ptx_variable *variable, uint32_t size,
                             uint32_t shift) {
    hk_ptx_relocation *relocation = hk_parser_alloc(parser, 1, sizeof *relocation);
    if (!relocation) return;
    *relocation = (hk_ptx_relocation){.next = variable->relocations,
                                      .offset = parser->scratch.size,
                                      .size = size,
                                      .shift = shift};
    variable->relocations = relocation;
    bool generic = hk_parser_accept(parser, "generic");
    if (generic) hk_parser_expect(parser, "(");
    relocation->name = hk_parser_word(parser, HK_TOKEN_NAME, "a name");
    if (generic) hk_parser_expect(parser, ")");
    relocation->addend = hk_parse_offset(parser);
}

static void parse_element(hk_parser *parser, hk_ptx_variable *variable, uint32_t size) {
    uint64_t bits = 0;
    if (size > sizeof bits) {
        hk_parser_fail(parser, "a .b128 variable cannot have an initialiser");
        return;
    }
    if (parser->token.kind == HK_TOKEN_NAME) {
        parse_relocation(parser, variable, size, 0);
    } else {
        hk_ptx_operand constant = hk_parse_constant(parser);
        if (constant.value && hk_parser_accept(parser, "(")) { /* 0xFF00(address) */
            parse_relocation(parser, variable, 1, (uint32_t)__builtin_ctzll(constant.value));
            hk_parser_expect(parser, ")");
        } else if (!hk_ptx_constant_bits(&constant, variable->type, &bits)) {
            hk_parser_fail(parser, "a value does not suit the type of `%s`", variable->name);
        }
    }
    hk_text_append_bytes(&parser->scratch, &bits, size);
}

static void parse_values(hk_parser *parser, hk_ptx_variable *variable, const shape *array,
                         uint32_t dimension) {
    if (dimension == array->rank) {
        parse_element(parser, variable, array->element_size);
        return;
    }
    const uint64_t start = parser->scratch.size;
    const uint64_t stride = size_from(parser, array, dimension + 1);
    const uint64_t room =
        array->extents[dimension] ? array->extents[dimension] * stride : HK_PTX_MAX_VARIABLE_BYTES;
    uint64_t used = 0;
    hk_parser_expect(parser, "{");
    for (bool more = !hk_parser_at(parser, "}"); more; more = hk_parser_accept(parser, ",")) {
        if (used + stride > room)
            hk_parser_fail(parser, "`%s` has too many values", variable->name);
        if (parser->initial_bytes + start + used >= HK_PTX_MAX_INITIAL_BYTES)
            hk_parser_fail(parser, "initialisers are past the limit of 256 MiB");
        if (parser->status != HK_OK) return;
        pad_to(parser, start + used);
        parse_values(parser, variable, array, dimension + 1);
        used += stride;
    }
    hk_parser_expect(parser, "}");
    if (!array->extents[dimension]) variable->size = used;
}

static void parse_initialiser(hk_parser *parser, hk_ptx_variable *variable, const shape *array) {
    if (variable->space != HK_PTX_GLOBAL && variable->space != HK_PTX_CONST)
        hk_parser_fail(parser, "only .global and .const variables can have an initialiser");
    parser->scratch.size = 0;
    parse_values(parser, variable, array, 0);
    hk_parser_check(parser, hk_text_status(&parser->scratch));
    unsigned char *bytes = hk_parser_alloc(parser, parser->scratch.size, 1);
    if (!bytes) return;
    memcpy(bytes, hk_text_string(&parser->scratch), parser->scratch.size);
    parser->initial_bytes += parser->scratch.size;
    variable->initial = bytes;
    variable->initial_size = parser->scratch.size;
}

static shape parse_shape(hk_parser *parser, hk_ptx_type type, uint32_t vector) {
    shape array = {.element_size = (hk_ptx_type_bits(type) + 7) / 8};
    while (hk_parser_accept(parser, "[")) {
        if (array.rank == MOST_DIMENSIONS) {
            hk_parser_fail(parser, "dimensions are past the limit of %d", MOST_DIMENSIONS);
            break;
        }
        if (array.rank || !hk_parser_at(parser, "]"))
            array.extents[array.rank] =
                hk_parser_count(parser, "an array's length", HK_PTX_MAX_VARIABLE_BYTES);
        if (array.rank && !array.extents[array.rank])
            hk_parser_fail(parser, "only an array's first dimension can be empty");
        array.rank++;
        hk_parser_expect(parser, "]");
    }
    if (vector > 1) array.extents[array.rank++] = vector;
    return array;
}

static void number_registers(hk_parser *parser, hk_ptx_variable *variable) {
    if (hk_parser_accept(parser, "<")) {
        variable->range = hk_parser_count(parser, "a count of registers", HK_PTX_MAX_REGISTERS);
        hk_parser_expect(parser, ">");
    }
    if (!parser->function) {
        hk_parser_fail(parser, "registers outside a function are not supported");
        return;
    }
    variable->number = parser->function->register_count;
    parser->function->register_count += variable->range ? variable->range : 1;
    if (parser->function->register_count > HK_PTX_MAX_REGISTERS)
        hk_parser_fail(parser, "registers are past the limit of %d", HK_PTX_MAX_REGISTERS);
}

static hk_ptx_variable **parse_declarator(hk_parser *parser, const hk_ptx_variable *qualified,
                                          uint32_t vector, hk_ptx_variable **link) {
    hk_ptx_variable *variable = hk_parser_alloc(parser, 1, sizeof *variable);
    if (!variable) return link;
    *variable = *qualified;
    variable->ptx_line = parser->token.line;
    variable->name = hk_parser_word(parser, HK_TOKEN_NAME, "a name");
    if (variable->space == HK_PTX_REG) {
        number_registers(parser, variable);
    } else {
        shape array = parse_shape(parser, variable->type, vector);
        variable->number = parser->module->variable_count++;
        variable->size = size_from(parser, &array, 0);
        if (!variable->alignment) variable->alignment = array.element_size * vector;
        if (hk_parser_accept(parser, "=")) parse_initialiser(parser, variable, &array);
    }
    *link = variable;
    return &variable->next;
}

hk_ptx_variable **hk_parse_variables(hk_parser *parser, hk_ptx_linkage linkage,
                                     hk_ptx_variable **link) {
    hk_ptx_variable qualified = {.linkage = linkage};
    uint32_t vector = parse_qualifiers(parser, &qualified);
    do link = parse_declarator(parser, &qualified, vector, link);
    while (hk_parser_accept(parser, ","));
    hk_parser_expect(parser, ";");
    return link;
}

void hk_parse_parameters(hk_parser *parser, hk_ptx_variable **link) {
    if (!hk_parser_accept(parser, "(") || hk_parser_accept(parser, ")")) return;
    do {
        hk_ptx_variable qualified = {0};
        uint32_t vector = parse_qualifiers(parser, &qualified);
        if (qualified.space != HK_PTX_PARAM && qualified.space != HK_PTX_REG)
            hk_parser_fail(parser, "a parameter must be in .param or .reg");
        link = parse_declarator(parser, &qualified, vector, link);
    } while (hk_parser_accept(parser, ","));
    hk_parser_expect(parser, ")");
}
