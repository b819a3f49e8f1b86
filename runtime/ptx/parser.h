/* What the parser's files share. The first failure sticks and turns the rest of the text into its
 * end, so that every loop stops and only the caller checks. */
#ifndef HK_PTX_PARSER_H
#define HK_PTX_PARSER_H

#include "base/map.h"
#include "base/text.h"
#include "ptx/lexer.h"

typedef struct hk_ptx_scope {
    const struct hk_ptx_scope *outer;
} hk_ptx_scope;

typedef struct hk_parser {
    hk_status status;
    const char *text;
    hk_lexer lexer;
    hk_token token;
    const char *consumed; /* where the token before this one ended */
    uint32_t depth;
    hk_ptx_module *module;
    hk_map words;     /* one copy of each name */
    hk_map locations; /* the latest .loc at each file, line and column */
    hk_text scratch;
    uint64_t initial_bytes;

    /* Within a function: */
    hk_ptx_function *function;
    const hk_ptx_scope *scope;
    const hk_ptx_location *location;
    hk_map names; /* scope and name -> what was declared */
    hk_ptx_variable **next_variable;
    hk_ptx_statement **next_statement;
} hk_parser;

/* tokens.c */
void hk_parser_fail(hk_parser *parser, const char *format, ...) HK_PRINTF(2);
void hk_parser_expected(hk_parser *parser, const char *what);
void hk_parser_check(hk_parser *parser, hk_status status);
void *hk_parser_alloc(hk_parser *parser, size_t count, size_t size); /* NULL on failure */
void hk_parser_advance(hk_parser *parser);
/* A spelling that starts with a dot matches a directive. */
bool hk_parser_at(const hk_parser *parser, const char *spelling);
bool hk_parser_accept(hk_parser *parser, const char *spelling);
void hk_parser_expect(hk_parser *parser, const char *spelling);
const char *hk_parser_peek_word(hk_parser *parser); /* never NULL */
const char *hk_parser_word(hk_parser *parser, hk_token_kind kind, const char *what);
uint32_t hk_parser_count(hk_parser *parser, const char *what, uint32_t limit);
/* Goes one level deeper, if the limit allows. The caller then decrements `depth`. */
bool hk_parser_descend(hk_parser *parser);

/* operands.c */
hk_ptx_operand hk_parse_constant(hk_parser *parser);
uint64_t hk_parse_offset(hk_parser *parser); /* 0 if no sign follows */
hk_ptx_operand hk_parse_name(hk_parser *parser);
void hk_parse_operands(hk_parser *parser, hk_ptx_statement *statement);

/* variables.c */
bool hk_parser_at_variable(hk_parser *parser);
/* These append at `link`, and the first returns the list's new end. */
hk_ptx_variable **hk_parse_variables(hk_parser *parser, hk_ptx_linkage linkage,
                                     hk_ptx_variable **link);
void hk_parse_parameters(hk_parser *parser, hk_ptx_variable **link);

/* body.c */
void hk_parse_body(hk_parser *parser, hk_ptx_function *function);
void hk_parse_pragma(hk_parser *parser);

#endif
