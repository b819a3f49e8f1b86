#include "core/layout.h"

#include <inttypes.h>

/* What is left of one field, as real scalars. */
typedef struct cursor {
    const hk_layout *layout;
    uint64_t next_field;
    hk_field run;
} cursor;

static hk_field as_reals(hk_field field) {
    if (field.dtype != HK_COMPLEX64 && field.dtype != HK_COMPLEX128) return field;
    field.dtype = field.dtype == HK_COMPLEX64 ? HK_FLOAT32 : HK_FLOAT64;
    field.count *= 2;
    return field;
}

/* Steps over `count` scalars. At the end of the struct, `run.count` is 0. */
static void advance(cursor *at, uint64_t count) {
    at->run.count -= count;
    at->run.offset += count * hk_dtype_size(at->run.dtype);
    while (!at->run.count && at->layout->fields && at->next_field < at->layout->field_count) {
        const hk_field *field = &at->layout->fields[at->next_field++];
        if (field->dtype != HK_VOID) at->run = as_reals(*field);
    }
}

static void describe(hk_text *text, const hk_field *run) {
    const char *type = hk_dtype_name(run->dtype);
    if (!run->count) {
        hk_text_append(text, "no more fields");
        return;
    }
    hk_text_append(text, type ? type : "an unknown type");
    if (run->name) hk_text_appendf(text, " `%s`", run->name);
    hk_text_appendf(text, " at offset %" PRIu64, run->offset);
}

static bool runs_agree(hk_wanted_layout wanted, const cursor *left, const hk_field *given) {
    hk_dtype dtype = left->run.dtype;
    bool either_sign = wanted.takes_either_sign && wanted.takes_either_sign[left->next_field - 1];
    if (left->run.offset != given->offset) return false;
    return given->dtype == dtype || (either_sign && given->dtype == dtype - HK_INT8 + HK_UINT8);
}

bool hk_layouts_match(hk_wanted_layout wanted, const hk_layout *given, hk_text *why) {
    cursor left = {.layout = wanted.layout};
    cursor right = {.layout = given};
    uint64_t step = 0;
    do {
        advance(&left, step);
        advance(&right, step);
        step = left.run.count < right.run.count ? left.run.count : right.run.count;
    } while (step && runs_agree(wanted, &left, &right.run));

    bool same_fields = !left.run.count && !right.run.count;
    if (why && !same_fields) {
        hk_text_append(why, "where the kernel's struct has ");
        describe(why, &left.run);
        hk_text_append(why, ", the argument has ");
        describe(why, &right.run);
    } else if (why && wanted.layout->size != given->size) {
        hk_text_appendf(why, "the kernel's struct has %" PRIu64 " bytes, padding included",
                        wanted.layout->size);
    }
    return same_fields && wanted.layout->size == given->size;
}

bool hk_layout_is_made_of(hk_wanted_layout wanted, hk_dtype dtype) {
    size_t size = hk_dtype_size(dtype);
    if (!size) return false;
    const hk_field elements = {.count = wanted.layout->size / size, .dtype = dtype};
    const hk_layout plain = {.size = wanted.layout->size, .field_count = 1, .fields = &elements};
    return hk_layouts_match(wanted, &plain, NULL);
}
