#include "ops/common/declarations.h"

#include <hotkiln/promotion.h>
#include <string.h>

#include "array/operand.h"
#include "base/number.h"
#include "builtin/generated.h"

static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
static const char SPACE[] = " \t\r\n";

static const char KEYWORDS[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl const "
    "const_cast constexpr continue decltype default delete do double dynamic_cast else enum "
    "explicit export extern false float for friend goto if inline int long mutable namespace new "
    "noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast return short signed sizeof static static_assert static_cast struct switch "
    "template this throw true try typedef typeid typename union unsigned using virtual void "
    "volatile while xor xor_eq hk threadIdx blockIdx blockDim gridDim";

static const struct {
    const char *name;
    hk_dtype dtype;
} c_types[] = {{"signed char", HK_INT8},
               {"short", HK_INT16},
               {"int", HK_INT32},
               {"long", HK_INT64},
               {"long long", HK_INT64},
               {"unsigned char", HK_UINT8},
               {"unsigned short", HK_UINT16},
               {"unsigned", HK_UINT32},
               {"unsigned int", HK_UINT32},
               {"unsigned long", HK_UINT64},
               {"unsigned long long", HK_UINT64},
               {"half", HK_FLOAT16},
               {"float", HK_FLOAT32},
               {"double", HK_FLOAT64}};

hk_status hk_check_identifier(const char *name, const char *what) {
    hk_status status = HK_OK;
    size_t length = strlen(name);
    HK_REQUIRE(length <= HK_MAX_NAME_LENGTH, HK_ERROR_VALUE, "%s is longer than %d characters",
               what, HK_MAX_NAME_LENGTH);
    HK_REQUIRE(length && strspn(name, WORD) == length && *name > '9', HK_ERROR_VALUE,
               "%s, `%s`, is no C identifier: use letters, digits and underscores", what, name);
    HK_REQUIRE(hk_word_index(KEYWORDS, name) < 0 && !hk_starts_with(name, "__") &&
                   !hk_starts_with(name, "hk_"),
               HK_ERROR_VALUE, "%s, `%s`, is reserved: choose another", what, name);
done:
    return status;
}

bool hk_mentions(const char *text, const char *name) {
    for (const char *at = text; at && *at;) {
        size_t length = strspn(at, WORD);
        bool is_member = at > text && at[-1] == '.';
        if (length == strlen(name) && !is_member && memcmp(at, name, length) == 0) return true;
        if (hk_starts_with(at, "//"))
            at = strchr(at, '\n');
        else if (hk_starts_with(at, "/*"))
            at = strstr(at + 2, "*/");
        else
            at += length ? length : 1;
    }
    return false;
}

static bool read_type(const char *type, hk_declaration *declared) {
    if (*type >= 'A' && *type <= 'Z' && !type[1]) declared->letter = *type;
    for (hk_dtype dtype = HK_BOOL; dtype <= HK_COMPLEX128; dtype++)
        if (strcmp(type, hk_dtype_name(dtype)) == 0) declared->dtype = dtype;
    for (size_t i = 0; i < HK_COUNT(c_types); i++)
        if (strcmp(type, c_types[i].name) == 0) declared->dtype = c_types[i].dtype;
    return declared->letter || declared->dtype;
}

/* Reads the `length` characters of one declaration. */
static hk_status add_declaration(const char *text, size_t length, hk_declarations *parsed) {
    hk_status status = HK_OK;
    hk_text words = {0};
    hk_declaration declared = {0};
    for (const char *at = text; (at += strspn(at, SPACE)) < text + length;) {
        size_t word = strcspn(at, ", \t\r\n");
        if (words.size) hk_text_append(&words, " ");
        hk_text_append_bytes(&words, at, word);
        at += word;
    }
    HK_TRY(hk_text_status(&words));
    char *name = words.data ? strrchr(words.data, ' ') : NULL;
    HK_REQUIRE(name, HK_ERROR_VALUE,
               "`%.100s` is no declaration: write a type and a name, as in `T x`",
               hk_text_string(&words));
    *name++ = '\0';
    declared.is_raw = hk_starts_with(words.data, "raw ");
    const char *type = words.data + (declared.is_raw ? strlen("raw ") : 0);
    HK_TRY(hk_check_identifier(name, "a declared name"));
    HK_REQUIRE(read_type(type, &declared), HK_ERROR_VALUE,
               "`%s` has the unknown type `%.100s`: use a dtype's name such as float32, or one "
               "capital letter for any dtype",
               name, type);
    HK_REQUIRE(!hk_declares(parsed, name), HK_ERROR_VALUE, "`%s` is declared twice", name);
    HK_REQUIRE(parsed->count < HK_MAX_OPERANDS, HK_ERROR_VALUE,
               "a kernel may have %d inputs and outputs in all", HK_MAX_OPERANDS);
    memcpy(declared.name, name, strlen(name) + 1);
    parsed->items[parsed->count++] = declared;
done:
    hk_text_free(&words);
    return status;
}

static hk_status add_declarations(const char *text, hk_declarations *parsed) {
    hk_status status = HK_OK;
    while (status == HK_OK && text[strspn(text, SPACE)]) {
        size_t length = strcspn(text, ",");
        status = add_declaration(text, length, parsed);
        text += length + (text[length] == ',');
    }
    return status;
}

hk_status hk_declarations_parse(const char *inputs, const char *outputs, hk_declarations *parsed) {
    hk_status status = HK_OK;
    parsed->count = 0;
    HK_TRY(add_declarations(inputs, parsed));
    parsed->input_count = parsed->count;
    HK_TRY(add_declarations(outputs, parsed));
    for (size_t i = 0; i < parsed->count; i++) {
        const char letter[] = {parsed->items[i].letter, '\0'};
        HK_REQUIRE(!hk_declares(parsed, letter), HK_ERROR_VALUE, "`%s` is both a type and a name",
                   letter);
    }
done:
    return status;
}

bool hk_declares(const hk_declarations *declarations, const char *name) {
    for (size_t i = 0; i < declarations->count; i++)
        if (strcmp(declarations->items[i].name, name) == 0) return true;
    return false;
}

static hk_dtype dtype_of_letter(const hk_declarations *declarations, char letter,
                                const hk_operand *inputs, hk_array *const *outs) {
    hk_operand bound[HK_MAX_OPERANDS];
    size_t count = 0;
    for (size_t i = 0; i < declarations->count; i++) {
        if (declarations->items[i].letter != letter) continue;
        if (i < declarations->input_count)
            bound[count++] = inputs[i];
        else if (!count && outs && outs[i - declarations->input_count])
            bound[count++] = hk_operand_array(outs[i - declarations->input_count]);
    }
    return count ? hk_result_type(bound, count) : HK_VOID;
}

static bool converts(const hk_operand *input, hk_dtype dtype) {
    hk_dtype given = hk_operand_dtype(input);
    if (hk_is_scalar(input) && dtype != HK_BOOL)
        return hk_number_kind_of(given) <= hk_number_kind_of(dtype);
    return hk_can_cast(given, dtype, HK_CASTING_SAME_KIND);
}

hk_status hk_declarations_resolve(const hk_declarations *declarations, const hk_stream *stream,
                                  const hk_operand *inputs, size_t input_count,
                                  hk_array *const *outs, hk_dtype dtypes[HK_MAX_OPERANDS]) {
    hk_status status = HK_OK;
    HK_REQUIRE(input_count == declarations->input_count, HK_ERROR_TYPE,
               "the kernel takes %zu inputs, and was given %zu", declarations->input_count,
               input_count);
    if (input_count) HK_REQUIRE_ARG(inputs);
    for (size_t i = 0; i < input_count; i++)
        HK_TRY(hk_require_operand(stream, &inputs[i], declarations->items[i].name));
    for (size_t i = 0; i < declarations->count; i++) {
        const hk_declaration *declared = &declarations->items[i];
        dtypes[i] = declared->letter ? dtype_of_letter(declarations, declared->letter, inputs, outs)
                                     : declared->dtype;
        HK_REQUIRE(dtypes[i], HK_ERROR_TYPE,
                   "no input has the type %c of `%s`: give it a dtype, or pass out",
                   declared->letter, declared->name);
        HK_REQUIRE(i >= input_count || converts(&inputs[i], dtypes[i]), HK_ERROR_TYPE,
                   "`%s` is declared as %s, and was given %s: convert it first", declared->name,
                   hk_dtype_name(dtypes[i]), hk_dtype_name(hk_operand_dtype(&inputs[i])));
    }
done:
    return status;
}

void hk_declarations_write_letters(const hk_declarations *declarations, const hk_dtype *dtypes,
                                   hk_text *text) {
    for (size_t i = 0; i < declarations->count; i++)
        if (declarations->items[i].letter) /* C++ lets an alias be repeated */
            hk_text_appendf(text, "using %c = %s;\n", declarations->items[i].letter,
                            hk_device_type_name(hk_working_dtype(dtypes[i])));
}
