/* Adding checks to one function. Its text is copied as it is, with new statements between the old.
 * All names that are added start with %hk_, $hk_ or __hk_. */
#ifndef HK_CHECK_REWRITER_H
#define HK_CHECK_REWRITER_H

#include "check/accesses.h"
#include "check/origins.h"

typedef struct hk_rewriter {
    hk_plan *plan;
    hk_unit *unit;
    const hk_map *globals;    /* name -> hk_ptx_variable */
    const hk_map *library;    /* name -> a function with none of the user's lines */
    const char *launch_space; /* of HK_LAUNCH_SYMBOL */
    const char *source;       /* the unit's PTX */
    size_t copied;            /* how much of that is in the unit's text */
    uint32_t label_count;
    hk_status status;

    /* Within a function: */
    hk_origins origins;
    hk_needs *needs;
    const hk_ptx_location *location; /* the latest with a line */
} hk_rewriter;

/* The text of an operand. It lasts to the end of the expression that made it. */
typedef struct hk_spelling {
    char text[48];
} hk_spelling;

/* emit.c */
void hk_copy_up_to(hk_rewriter *rewriter, size_t end);
void hk_emit_line(hk_rewriter *rewriter, const char *format, ...) HK_PRINTF(2);
hk_spelling hk_spell(const char *format, ...) HK_PRINTF(1);
hk_spelling hk_new_label(hk_rewriter *rewriter);
const char *hk_operand_text(hk_rewriter *rewriter, const hk_ptx_operand *operand);
const char *hk_space_name(hk_ptx_space space);

/* Zeroes a register of 1 to 64 bits, in a way that the assembler cannot see through. ptxas 13.0
 * miscompiles a call through a pointer that it knows to be null on one path, and tests for that. */
void hk_emit_zero(hk_rewriter *rewriter, const char *target, uint32_t bits);

/* Jumps to the label if the statement's guard, if any, keeps it from running. */
void hk_emit_skip(hk_rewriter *rewriter, const hk_ptx_statement *statement, const char *label);

/* Calls a function of kernel_src/check/support.cu. Its first argument, the report, is implied.
 * `arguments` has a 4 or an 8 for each of the others, which follow as strings. With `result_size` 4
 * it sets %hk_ok, and with 16 %hk_begin and %hk_end. */
void hk_emit_call(hk_rewriter *rewriter, const char *function, int result_size,
                  const char *arguments, ...);

/* Fills in where the statement is, and gives the site's number. */
hk_spelling hk_add_site(hk_rewriter *rewriter, const hk_ptx_statement *statement, hk_site site);

/* bounds.c */

/* Sets two registers to the operand's bounds, as generic addresses. */
void hk_emit_bounds(hk_rewriter *rewriter, const hk_ptx_operand *operand, const char *begin,
                    const char *end);
void hk_emit_no_bounds(hk_rewriter *rewriter, const char *begin, const char *end);

/* Likewise, as addresses of `bits` bits in the object's own space, or as generic ones. */
void hk_emit_object_bounds(hk_rewriter *rewriter, hk_object object, bool is_generic, uint32_t bits,
                           const char *begin, const char *end);

/* Lets other functions find the objects whose address escapes from this one. */
void hk_emit_publications(hk_rewriter *rewriter);

/* Brings the shadows of the statement's results up to date. If it reads the result of malloc,
 * `heap_size` is the size that was asked for. */
void hk_emit_shadows(hk_rewriter *rewriter, const hk_ptx_statement *statement,
                     const hk_ptx_operand *heap_size);

/* guards.c */

/* Such as [table+8], or an argument of a call. */
bool hk_needs_no_check(hk_rewriter *rewriter, const hk_memory_access *access);

/* Sets %hk_ok if an access of a fixed size is sure to be good. */
void hk_emit_test(hk_rewriter *rewriter, const hk_memory_access *access);

/* Copies the statement, behind the checks of its accesses. */
void hk_emit_guarded(hk_rewriter *rewriter, const hk_ptx_statement *statement,
                     const hk_accesses *accesses);

/* runs.c */

/* Statements whose accesses can all be tested before the first. */
typedef struct hk_run {
    const hk_ptx_statement *last; /* NULL if there is no such run */
    hk_spelling end;
} hk_run;

/* If a run starts at `first`, emits its tests and an unchecked copy of it, which jumps to `end`.
 * The caller then emits it again with checks, for when a test fails, and then the label. */
hk_run hk_emit_run(hk_rewriter *rewriter, const hk_ptx_statement *first);

/* set.c: replaces a `set` with a floating result by a comparison and a choice. */
void hk_lower_set(hk_rewriter *rewriter, const hk_ptx_statement *statement);

/* function.c */
hk_status hk_rewrite_function(hk_rewriter *rewriter, const hk_ptx_function *function,
                              hk_needs *needs);

#endif
