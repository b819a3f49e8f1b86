/* Operands, and the constant expressions in them. */
#include <stdlib.h>
#include <string.h>

#include "ptx/parser.h"

enum { WARP_SIZE = 32, ADDITIVE = 5 };

static hk_ptx_operand parse_expression(hk_parser *parser, int weakest);

static uint64_t integer_of(hk_parser *parser, hk_ptx_operand constant) {
    if (constant.kind != HK_PTX_INTEGER)
        hk_parser_fail(parser, "only integers can be part of an expression");
    return constant.value;
}

static hk_ptx_operand negate(hk_ptx_operand constant) {
    if (constant.kind == HK_PTX_INTEGER)
        constant.value = -constant.value;
    else
        constant.value ^= UINT64_C(1) << (constant.kind == HK_PTX_FLOAT ? 31 : 63);
    return constant;
}

static hk_ptx_operand parse_literal(hk_parser *parser) {
    hk_ptx_operand literal = {.kind = HK_PTX_INTEGER, .value = parser->token.value};
    if (parser->token.kind == HK_TOKEN_FLOAT)
        literal.kind = HK_PTX_FLOAT;
    else if (parser->token.kind == HK_TOKEN_DOUBLE)
        literal.kind = HK_PTX_DOUBLE;
    else if (hk_parser_at(parser, "WARP_SZ"))
        literal.value = WARP_SIZE;
    else if (parser->token.kind != HK_TOKEN_INTEGER)
        hk_parser_expected(parser, "an operand");
    hk_parser_advance(parser);
    return literal;
}

static hk_ptx_operand parse_unary(hk_parser *parser) {
    hk_ptx_operand result = {.kind = HK_PTX_INTEGER};
    if (!hk_parser_descend(parser)) return result;
    if (hk_parser_accept(parser, "-")) {
        result = negate(parse_unary(parser));
    } else if (hk_parser_accept(parser, "+")) {
        result = parse_unary(parser);
    } else if (hk_parser_accept(parser, "~")) {
        result.value = ~integer_of(parser, parse_unary(parser));
    } else if (hk_parser_accept(parser, "!")) {
        result.value = !integer_of(parser, parse_unary(parser));
    } else if (hk_parser_accept(parser, "(")) {
        result = parse_expression(parser, 1);
        hk_parser_expect(parser, ")");
    } else {
        result = parse_literal(parser);
    }
    parser->depth--;
    return result;
}

/* How tightly the next token binds, or 0 if it is no binary operator. */
static int binding(const hk_token *token) {
    if (token->kind != HK_TOKEN_SYMBOL) return 0;
    switch (token->text[0]) {
    case '|': return 1;
    case '^': return 2;
    case '&': return 3;
    case '<':
    case '>': return token->length == 2 ? 4 : 0;
    case '+':
    case '-': return ADDITIVE;
    case '*':
    case '/': return ADDITIVE + 1;
    default: return 0;
    }
}

static uint64_t apply(hk_parser *parser, char symbol, uint64_t left, uint64_t right) {
    switch (symbol) {
    case '|': return left | right;
    case '^': return left ^ right;
    case '&': return left & right;
    case '<': return right < 64 ? left << right : 0;
    case '>': return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
    case '+': return left + right;
    case '-': return left - right;
    case '*': return left * right;
    default:
        if (right == UINT64_MAX) return -left;
        if (right) return (uint64_t)((int64_t)left / (int64_t)right);
        hk_parser_fail(parser, "a constant is divided by zero");
        return 0;
    }
}

static hk_ptx_operand parse_expression(hk_parser *parser, int weakest) {
    hk_ptx_operand left = parse_unary(parser);
    for (int strength = 0; (strength = binding(&parser->token)) >= weakest;) {
        char symbol = parser->token.text[0];
        hk_parser_advance(parser);
        uint64_t right = integer_of(parser, parse_expression(parser, strength + 1));
        left.value = apply(parser, symbol, integer_of(parser, left), right);
    }
    return left;
}

hk_ptx_operand hk_parse_constant(hk_parser *parser) { return parse_expression(parser, 1); }

uint64_t hk_parse_offset(hk_parser *parser) {
    if (binding(&parser->token) != ADDITIVE) return 0;
    return integer_of(parser, parse_expression(parser, ADDITIVE));
}

hk_ptx_operand hk_parse_name(hk_parser *parser) {
    if (hk_parser_accept(parser, "_")) return (hk_ptx_operand){.kind = HK_PTX_SINK};
    hk_ptx_operand name = {.kind = HK_PTX_NAME};
    name.negated = hk_parser_accept(parser, "!") || hk_parser_accept(parser, "-");
    name.name = hk_parser_word(parser, HK_TOKEN_NAME, "a name");
    if (parser->token.kind == HK_TOKEN_DOTTED)
        name.suffix = hk_parser_word(parser, HK_TOKEN_DOTTED, "a suffix");
    name.value = hk_parse_offset(parser);
    return name;
}

static bool at_name(const hk_parser *parser) {
    hk_lexer ahead = parser->lexer;
    if (hk_parser_at(parser, "!") || hk_parser_at(parser, "-"))
        return hk_lexer_next(&ahead).kind == HK_TOKEN_NAME;
    return parser->token.kind == HK_TOKEN_NAME && !hk_parser_at(parser, "WARP_SZ");
}

static void keep_items(hk_parser *parser, hk_ptx_operand *group, const hk_ptx_operand *items,
                       size_t count) {
    if (!items) return;
    group->items = hk_parser_alloc(parser, count, sizeof *items);
    if (!group->items) return;
    memcpy(group->items, items, count * sizeof *items);
    group->count = (uint32_t)count;
}

static hk_ptx_operand parse_operand(hk_parser *parser, bool in_call);

static hk_ptx_operand parse_group(hk_parser *parser, hk_ptx_operand_kind kind, const char *closer,
                                  bool in_call, size_t limit) {
    hk_ptx_operand group = {.kind = kind};
    hk_ptx_operand *items = NULL;
    size_t count = 0;
    size_t capacity = 0;
    if (!hk_parser_descend(parser)) return group;
    for (bool more = !hk_parser_at(parser, closer); more; more = hk_parser_accept(parser, ",")) {
        if (count == limit) hk_parser_fail(parser, "operands are past the limit of %zu", limit);
        hk_parser_check(parser, hk_reserve(&items, &capacity, count + 1, sizeof *items));
        if (parser->status != HK_OK || !items) break;
        items[count++] = parse_operand(parser, in_call);
    }
    hk_parser_expect(parser, closer);
    keep_items(parser, &group, items, count);
    free(items);
    parser->depth--;
    return group;
}

static hk_ptx_operand parse_operand(hk_parser *parser, bool in_call) {
    if (hk_parser_accept(parser, "["))
        return parse_group(parser, HK_PTX_ADDRESS, "]", false, HK_PTX_MAX_OPERANDS);
    if (in_call && hk_parser_accept(parser, "("))
        return parse_group(parser, HK_PTX_LIST, ")", false, HK_PTX_MAX_OPERANDS);
    hk_ptx_operand halves[2];
    if (hk_parser_accept(parser, "{"))
        halves[0] = parse_group(parser, HK_PTX_VECTOR, "}", false, HK_PTX_MAX_OPERANDS);
    else
        halves[0] = at_name(parser) ? hk_parse_name(parser) : hk_parse_constant(parser);
    if (!hk_parser_accept(parser, "|")) return halves[0];
    halves[1] = hk_parse_name(parser);
    hk_ptx_operand pair = {.kind = HK_PTX_PAIR};
    keep_items(parser, &pair, halves, 2);
    return pair;
}

void hk_parse_operands(hk_parser *parser, hk_ptx_statement *statement) {
    /* A switch can have any number of cases. */
    size_t limit = statement->kind == HK_PTX_TARGETS ? UINT32_MAX : HK_PTX_MAX_OPERANDS;
    hk_ptx_operand all =
        parse_group(parser, HK_PTX_LIST, ";", strcmp(statement->name, "call") == 0, limit);
    statement->operands = all.items;
    statement->operand_count = all.count;
}
