/* The inputs and outputs of a user's kernel, declared as in "T x, raw float32 table". */
#ifndef HK_OPS_COMMON_DECLARATIONS_H
#define HK_OPS_COMMON_DECLARATIONS_H

#include <hotkiln/elementwise.h>

#include "base/text.h"

enum { HK_MAX_NAME_LENGTH = 63 };

typedef struct hk_declaration {
    char name[HK_MAX_NAME_LENGTH + 1];
    hk_dtype dtype; /* HK_VOID if it is generic */
    char letter;    /* of a generic type, or 0 */
    bool is_raw;
} hk_declaration;

/* The inputs come first. */
typedef struct hk_declarations {
    size_t input_count;
    size_t count;
    hk_declaration items[HK_MAX_OPERANDS];
} hk_declarations;

/* Either text may be empty. */
hk_status hk_declarations_parse(const char *inputs, const char *outputs, hk_declarations *parsed);

bool hk_declares(const hk_declarations *declarations, const char *name);

/* Checks the inputs, and gives each declaration's dtype for this call. A letter that no input has
 * takes the dtype of an `outs` entry. `outs`, and any entry, may be NULL. */
hk_status hk_declarations_resolve(const hk_declarations *declarations, const hk_stream *stream,
                                  const hk_operand *inputs, size_t input_count,
                                  hk_array *const *outs, hk_dtype dtypes[HK_MAX_OPERANDS]);

/* What a user's text computes in: float for the 16-bit floats, else the dtype itself. */
static inline hk_dtype hk_working_dtype(hk_dtype dtype) {
    return dtype == HK_FLOAT16 || dtype == HK_BFLOAT16 ? HK_FLOAT32 : dtype;
}

/* "using T = float;" for each letter, with its working dtype. */
void hk_declarations_write_letters(const hk_declarations *declarations, const hk_dtype *dtypes,
                                   hk_text *text);

/* An identifier of up to HK_MAX_NAME_LENGTH characters that is no keyword and is not reserved. */
hk_status hk_check_identifier(const char *name, const char *what);

/* Whether `name` is a whole word of the C text, outside comments and not as a member. */
bool hk_mentions(const char *text, const char *name);

#endif
