/* A function's statements, and the scopes that give meaning to the names in them. */
#include <stdlib.h>
#include <string.h>

#include "ptx/parser.h"

enum { MOST_INDEX_DIGITS = 7 };

typedef enum name_kind { VARIABLE, REGISTER_RANGE, LABEL } name_kind;

/* Names are interned, so their addresses tell them apart. */
typedef struct name_key {
    const hk_ptx_scope *scope;
    const char *name;
    uintptr_t kind;
} name_key;

static void *find(const hk_parser *parser, const hk_ptx_scope *scope, const char *name,
                  name_kind kind) {
    name_key key = {scope, name, kind};
    return hk_map_get(&parser->names, &key, sizeof key);
}

static void declare(hk_parser *parser, const char *name, name_kind kind, void *declared) {
    name_key key = {parser->scope, name, kind};
    if (find(parser, parser->scope, name, kind))
        hk_parser_fail(parser, "`%s` is declared twice in one scope", name);
    hk_parser_check(parser, hk_map_put(&parser->names, &key, sizeof key, declared));
}

static void declare_variables(hk_parser *parser, hk_ptx_variable *first) {
    enum { BODY_DEPTH = 2 }; /* inside the scope of the parameters */
    for (hk_ptx_variable *variable = first; variable; variable = variable->next) {
        variable->is_inner = parser->depth > BODY_DEPTH || parser->function->first_instruction;
        declare(parser, variable->name, variable->range ? REGISTER_RANGE : VARIABLE, variable);
    }
}

/* A scope can use an outer name and then declare its own. */
static const hk_ptx_variable *if_declared_by(const hk_ptx_variable *variable, uint32_t line) {
    return variable && variable->ptx_line <= line ? variable : NULL;
}

static void resolve_name(hk_parser *parser, const hk_ptx_statement *user, hk_ptx_operand *name) {
    size_t length = strlen(name->name);
    size_t stem_length = length;
    while (stem_length && name->name[stem_length - 1] >= '0' && name->name[stem_length - 1] <= '9')
        stem_length--;
    bool numbered = stem_length < length && length - stem_length <= MOST_INDEX_DIGITS;
    const char *stem = numbered ? hk_map_get(&parser->words, name->name, stem_length) : NULL;
    uint32_t index = stem ? (uint32_t)strtoul(name->name + stem_length, NULL, 10) : 0;

    for (const hk_ptx_scope *scope = user->scope; scope; scope = scope->outer) {
        const hk_ptx_variable *range = stem ? find(parser, scope, stem, REGISTER_RANGE) : NULL;
        if (range && if_declared_by(range, user->ptx_line) && index < range->range) {
            name->variable = range;
            name->index = index;
            return;
        }
        name->variable = if_declared_by(find(parser, scope, name->name, VARIABLE), user->ptx_line);
        if (!name->variable) name->label = find(parser, scope, name->name, LABEL);
        if (name->variable || name->label) return;
    }
}

static void resolve(hk_parser *parser, const hk_ptx_statement *user, hk_ptx_operand *operands,
                    uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i].kind == HK_PTX_NAME) resolve_name(parser, user, &operands[i]);
        resolve(parser, user, operands[i].items, operands[i].count);
    }
}

typedef struct position {
    uint32_t file, line, column;
} position;

static position parse_position(hk_parser *parser) {
    position at;
    at.file = hk_parser_count(parser, "a file's number", UINT32_MAX);
    at.line = hk_parser_count(parser, "a line's number", UINT32_MAX);
    at.column = hk_parser_count(parser, "a column's number", UINT32_MAX);
    return at;
}

static hk_ptx_location *new_location(hk_parser *parser, position at,
                                     const hk_ptx_location *inlined_at) {
    hk_ptx_location *location = hk_parser_alloc(parser, 1, sizeof *location);
    if (!location) return NULL;
    *location = (hk_ptx_location){at.file, at.line, inlined_at};
    hk_parser_check(parser, hk_map_put(&parser->locations, &at, sizeof at, location));
    return location;
}

/* `inlined_at` names the position of an earlier .loc, which may itself have been inlined. */
static void parse_location(hk_parser *parser) {
    position at = parse_position(parser);
    const hk_ptx_location *caller = NULL;
    if (hk_parser_accept(parser, ",")) {
        hk_parser_expect(parser, "function_name");
        hk_parse_name(parser);
        hk_parser_expect(parser, ",");
        hk_parser_expect(parser, "inlined_at");
        position call = parse_position(parser);
        caller = hk_map_get(&parser->locations, &call, sizeof call);
        if (!caller) caller = new_location(parser, call, NULL);
    }
    parser->location = new_location(parser, at, caller);
}

void hk_parse_pragma(hk_parser *parser) {
    do hk_parser_word(parser, HK_TOKEN_STRING, "a string");
    while (hk_parser_accept(parser, ","));
    hk_parser_expect(parser, ";");
}

static void parse_prototype(hk_parser *parser) {
    hk_ptx_variable *unused = NULL;
    hk_parse_parameters(parser, &unused);
    hk_parser_expect(parser, "_");
    hk_parse_parameters(parser, &unused);
    hk_parser_accept(parser, ".noreturn");
    hk_parser_expect(parser, ";");
}

static void parse_labelled(hk_parser *parser, hk_ptx_statement *statement) {
    declare(parser, statement->name, LABEL, statement);
    statement->kind = HK_PTX_LABEL;
    if (hk_parser_accept(parser, ".callprototype")) {
        statement->kind = HK_PTX_PROTOTYPE;
        parse_prototype(parser);
    } else if (hk_parser_accept(parser, ".branchtargets") ||
               hk_parser_accept(parser, ".calltargets")) {
        statement->kind = HK_PTX_TARGETS;
        hk_parse_operands(parser, statement);
    }
}

static void parse_modifiers(hk_parser *parser, hk_ptx_statement *statement) {
    const char *modifiers[HK_PTX_MAX_MODIFIERS];
    uint32_t count = 0;
    while (parser->token.kind == HK_TOKEN_DOTTED) {
        if (count == HK_PTX_MAX_MODIFIERS)
            hk_parser_fail(parser, "modifiers are past the limit of %d", HK_PTX_MAX_MODIFIERS);
        else
            modifiers[count++] = hk_parser_word(parser, HK_TOKEN_DOTTED, "a modifier");
    }
    statement->modifiers = count ? hk_parser_alloc(parser, count, sizeof *modifiers) : NULL;
    if (!statement->modifiers) return;
    memcpy(statement->modifiers, modifiers, count * sizeof *modifiers);
    statement->modifier_count = count;
}

static void parse_statement(hk_parser *parser) {
    hk_ptx_statement *statement = hk_parser_alloc(parser, 1, sizeof *statement);
    if (!statement) return;
    *statement = (hk_ptx_statement){.number = parser->function->statement_count++,
                                    .ptx_line = parser->token.line,
                                    .begin = (uint32_t)(parser->token.text - parser->text),
                                    .scope = parser->scope,
                                    .location = parser->location};
    if (hk_parser_accept(parser, "@")) {
        statement->guard = hk_parser_alloc(parser, 1, sizeof *statement->guard);
        if (statement->guard) *statement->guard = hk_parse_name(parser);
    }
    statement->name = hk_parser_word(parser, HK_TOKEN_NAME, "an instruction");
    if (!statement->guard && hk_parser_accept(parser, ":")) {
        parse_labelled(parser, statement);
    } else {
        if (!parser->function->first_instruction) parser->function->first_instruction = statement;
        parse_modifiers(parser, statement);
        hk_parse_operands(parser, statement);
    }
    statement->end = (uint32_t)(parser->consumed - parser->text);
    *parser->next_statement = statement;
    parser->next_statement = &statement->next;
}

static bool open_scope(hk_parser *parser) {
    hk_ptx_scope *scope = hk_parser_alloc(parser, 1, sizeof *scope);
    if (!scope || !hk_parser_descend(parser)) return false;
    scope->outer = parser->scope;
    parser->scope = scope;
    return true;
}

static void close_scope(hk_parser *parser) {
    parser->scope = parser->scope->outer;
    parser->depth--;
}

static void parse_block(hk_parser *parser) {
    hk_parser_expect(parser, "{");
    if (!open_scope(parser)) return;
    while (parser->token.kind != HK_TOKEN_END && !hk_parser_at(parser, "}")) {
        if (hk_parser_at(parser, "{")) {
            parse_block(parser);
        } else if (hk_parser_accept(parser, ".loc")) {
            parse_location(parser);
        } else if (hk_parser_accept(parser, ".pragma")) {
            hk_parse_pragma(parser);
        } else if (hk_parser_at_variable(parser)) {
            hk_ptx_variable **first = parser->next_variable;
            parser->next_variable = hk_parse_variables(parser, HK_PTX_INTERNAL, first);
            declare_variables(parser, *first);
        } else if (!hk_parser_accept(parser, ";")) {
            parse_statement(parser);
        }
    }
    hk_parser_expect(parser, "}");
    close_scope(parser);
}

void hk_parse_body(hk_parser *parser, hk_ptx_function *function) {
    function->has_body = true;
    function->body_begin = (uint32_t)(parser->token.text - parser->text);
    parser->location = NULL;
    parser->next_variable = &function->variables;
    parser->next_statement = &function->statements;
    if (!open_scope(parser)) return;
    declare_variables(parser, function->results);
    declare_variables(parser, function->parameters);
    parse_block(parser);
    close_scope(parser);
    /* Only now, since a branch can come before its label. */
    for (hk_ptx_statement *s = function->statements; s && parser->status == HK_OK; s = s->next) {
        resolve(parser, s, s->guard, s->guard != NULL);
        resolve(parser, s, s->operands, s->operand_count);
    }
    hk_map_free(&parser->names, NULL);
    hk_map_free(&parser->locations, NULL);
}
