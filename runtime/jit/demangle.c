#include "jit/demangle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Back-references let a short symbol spell a huge type, so the text made for one is capped. */
enum { MAX_DEPTH = 64, MAX_MEMORY = 4 << 20 };

typedef const hk_cxx_type *type_ref;

typedef struct type_list {
    type_ref *items;
    size_t count;
    size_t capacity;
} type_list;

/* After a failure `at` is an empty string, so that every loop ends, and types are `unknown`. */
typedef struct reader {
    const char *at;
    hk_arena *arena;
    size_t used;
    int depth;
    bool failed;
    type_list seen;     /* what S_, S0_ and so on refer to */
    type_ref arguments; /* what T_, T0_ and so on refer to */
} reader;

static const hk_cxx_type unknown = {.kind = HK_CXX_OTHER, .left = "", .right = "", .plain = ""};

static const struct {
    const char *code;
    const char *spelling;
    hk_cxx_kind kind;
    hk_dtype dtype;
} builtins[] = {
    {"v", "void", HK_CXX_NUMBER, HK_VOID},
    {"b", "bool", HK_CXX_NUMBER, HK_BOOL},
    {"c", "char", HK_CXX_NUMBER, HK_INT8},
    {"a", "signed char", HK_CXX_NUMBER, HK_INT8},
    {"h", "unsigned char", HK_CXX_NUMBER, HK_UINT8},
    {"s", "short", HK_CXX_NUMBER, HK_INT16},
    {"t", "unsigned short", HK_CXX_NUMBER, HK_UINT16},
    {"i", "int", HK_CXX_NUMBER, HK_INT32},
    {"j", "unsigned int", HK_CXX_NUMBER, HK_UINT32},
    {"l", "long", HK_CXX_NUMBER, HK_INT64},
    {"m", "unsigned long", HK_CXX_NUMBER, HK_UINT64},
    {"x", "long long", HK_CXX_NUMBER, HK_INT64},
    {"y", "unsigned long long", HK_CXX_NUMBER, HK_UINT64},
    {"f", "float", HK_CXX_NUMBER, HK_FLOAT32},
    {"d", "double", HK_CXX_NUMBER, HK_FLOAT64},
    {"w", "wchar_t", HK_CXX_NUMBER, HK_INT32},
    {"Du", "char8_t", HK_CXX_NUMBER, HK_UINT8},
    {"Ds", "char16_t", HK_CXX_NUMBER, HK_UINT16},
    {"Di", "char32_t", HK_CXX_NUMBER, HK_UINT32},
    {"e", "long double", HK_CXX_OTHER, HK_VOID},
    {"g", "__float128", HK_CXX_OTHER, HK_VOID},
    {"n", "__int128", HK_CXX_OTHER, HK_VOID},
    {"o", "unsigned __int128", HK_CXX_OTHER, HK_VOID},
    {"Dn", "std::nullptr_t", HK_CXX_OTHER, HK_VOID},
    {"z", "...", HK_CXX_OTHER, HK_VOID},
};

static type_ref read_type(reader *in);
static type_ref read_arguments(reader *in);

static type_ref give_up(reader *in) {
    in->failed = true;
    in->at = "";
    return &unknown;
}

static bool accept(reader *in, const char *code) {
    if (!hk_starts_with(in->at, code)) return false;
    in->at += strlen(code);
    return true;
}

static void expect(reader *in, const char *code) {
    if (!accept(in, code)) give_up(in);
}

static bool at_digit(const reader *in) { return *in->at >= '0' && *in->at <= '9'; }

static void *keep(reader *in, const void *bytes, size_t size) {
    in->used += size;
    void *copy = in->used <= MAX_MEMORY ? hk_arena_alloc(in->arena, size + 1, 1) : NULL;
    if (!copy)
        give_up(in);
    else if (size)
        memcpy(copy, bytes, size);
    return copy;
}

static const char *keep_text(reader *in, hk_text *text) {
    const char *kept = keep(in, text->data, text->size);
    if (text->failed) give_up(in);
    hk_text_free(text);
    return kept ? kept : "";
}

HK_PRINTF(2) static const char *spell(reader *in, const char *format, ...) {
    hk_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    if (!in->failed) hk_text_vappendf(&text, format, arguments);
    va_end(arguments);
    return keep_text(in, &text);
}

static type_ref make(reader *in, hk_cxx_type type) {
    if (!type.right) type.right = "";
    if (!type.plain) type.plain = type.left;
    type_ref kept = keep(in, &type, sizeof type);
    return kept && !in->failed ? kept : &unknown;
}

static void inherit(hk_cxx_type *whole, type_ref part) {
    whole->uses_template_parameter |= part->uses_template_parameter;
    whole->is_unresolved |= part->is_unresolved;
}

static void append(reader *in, type_list *list, type_ref type) {
    in->used += sizeof(type_ref);
    if (in->used <= MAX_MEMORY && hk_reserve((void *)&list->items, &list->capacity, list->count + 1,
                                             sizeof(type_ref)) == HK_OK)
        list->items[list->count++] = type;
    else
        give_up(in);
}

static type_ref remember(reader *in, type_ref type) {
    append(in, &in->seen, type);
    return type;
}

/* Frees `list`. */
static type_ref make_list(reader *in, type_list *list) {
    hk_cxx_type type = {.kind = HK_CXX_LIST, .count = list->count};
    hk_text text = {0};
    for (size_t i = 0; i < list->count && text.size <= MAX_MEMORY; i++) {
        type_ref item = list->items[i];
        hk_text_appendf(&text, "%s%s%s", text.size && *item->left ? ", " : "", item->left,
                        item->right);
        inherit(&type, item);
    }
    type.left = keep_text(in, &text);
    type.items = (type_ref *)keep(in, (const void *)list->items, list->count * sizeof(type_ref));
    free((void *)list->items);
    return make(in, type);
}

/* `how` is "*", "&", "&&" or a qualifier. On a pack it applies to each type. */
static type_ref derive(reader *in, type_ref from, const char *how) {
    if (from->kind == HK_CXX_LIST) {
        type_list each = {0};
        for (size_t i = 0; i < from->count && !in->failed; i++)
            append(in, &each,
                   from->items[i]->kind == HK_CXX_LIST ? give_up(in)
                                                       : derive(in, from->items[i], how));
        return make_list(in, &each);
    }
    hk_cxx_type type = *from;
    bool ends_in_mark = from->kind == HK_CXX_POINTER && strchr("*&", strchr(from->left, 0)[-1]);
    if (*how == '*' || *how == '&') {
        bool binds = from->kind == HK_CXX_ARRAY || from->kind == HK_CXX_FUNCTION;
        type = (hk_cxx_type){.kind = HK_CXX_POINTER, .target = from};
        type.left =
            spell(in, "%s%s%s%s", from->left, ends_in_mark ? "" : " ", binds ? "(" : "", how);
        type.right = spell(in, "%s%s", binds ? ")" : "", from->right);
        inherit(&type, from);
    } else if (from->kind == HK_CXX_POINTER) {
        type.left = spell(in, "%s%s%s", from->left, ends_in_mark ? "" : " ", how);
    } else {
        type.left = spell(in, "%s %s", how, from->left);
    }
    type.is_const |= strcmp(how, "const") == 0;
    return make(in, type);
}

static size_t read_number(reader *in) {
    size_t number = 0;
    if (!at_digit(in)) give_up(in);
    for (; at_digit(in); in->at++) {
        number = number * 10 + (size_t)(*in->at - '0');
        if (number <= MAX_MEMORY) continue;
        give_up(in);
        return 0;
    }
    return number;
}

static const char *read_digits(reader *in) {
    size_t length = strspn(in->at, "0123456789");
    const char *digits = in->at;
    in->at += length;
    return spell(in, "%.*s", (int)length, digits);
}

static const char *read_identifier(reader *in) {
    size_t length = read_number(in);
    if (!length || strnlen(in->at, length) < length) return give_up(in)->left;
    in->at += length;
    return spell(in, "%.*s", (int)length, in->at - length);
}

/* After the S. */
static type_ref read_back_reference(reader *in) {
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    size_t index = 0;
    if (*in->at != '_') {
        for (; *in->at && strchr(digits, *in->at) && index < MAX_MEMORY; in->at++)
            index = index * 36 + (size_t)(strchr(digits, *in->at) - digits);
        index++;
    }
    expect(in, "_");
    return !in->failed && index < in->seen.count ? in->seen.items[index] : give_up(in);
}

/* After the T. */
static type_ref read_template_parameter(reader *in) {
    size_t index = *in->at == '_' ? 0 : read_number(in) + 1;
    expect(in, "_");
    if (!in->arguments || index >= in->arguments->count) return give_up(in);
    hk_cxx_type type = *in->arguments->items[index];
    type.uses_template_parameter = true;
    return make(in, type);
}

static type_ref with_arguments(reader *in, type_ref template, type_ref arguments) {
    hk_cxx_type type = {.kind = HK_CXX_NAMED};
    type.left = spell(in, "%s<%s>", template->left, arguments->left);
    inherit(&type, template);
    inherit(&type, arguments);
    return make(in, type);
}

/* An unnamed namespace, and the one that NVRTC makes for `static`, are left out. */
static type_ref read_member(reader *in, type_ref scope) {
    accept(in, "L");
    const char *name = read_identifier(in);
    while (accept(in, "B")) read_identifier(in);
    if (hk_starts_with(name, "_GLOBAL__N") || hk_starts_with(name, "_INTERNAL_")) name = "";
    hk_cxx_type type = {.kind = HK_CXX_NAMED};
    type.left = spell(in, "%s%s%s", scope->left, *scope->left && *name ? "::" : "", name);
    type.is_unresolved = scope->uses_template_parameter;
    inherit(&type, scope);
    return make(in, type);
}

/* Remembers each prefix of the name, and not the whole. `arguments` gets those that end it. */
static type_ref read_name(reader *in, type_ref *arguments) {
    bool is_nested = accept(in, "N");
    type_ref name = &unknown;
    bool is_new = false;
    if (accept(in, "St"))
        name = make(in, (hk_cxx_type){.kind = HK_CXX_NAMED, .left = "std"});
    else if (is_nested && accept(in, "S"))
        name = read_back_reference(in);
    else if (is_nested && accept(in, "T"))
        name = remember(in, read_template_parameter(in));
    do {
        if (is_new) remember(in, name);
        is_new = true;
        *arguments = accept(in, "I") ? read_arguments(in) : NULL;
        name = *arguments ? with_arguments(in, name, *arguments) : read_member(in, name);
    } while (!in->failed && (is_nested ? !accept(in, "E") : !*arguments && *in->at == 'I'));
    return name;
}

/* After the L. */
static type_ref read_literal(reader *in) {
    type_ref type = read_type(in);
    const char *sign = accept(in, "n") ? "-" : "";
    const char *digits = read_digits(in);
    expect(in, "E");
    hk_cxx_type value = {.kind = HK_CXX_OTHER};
    if (type->dtype == HK_BOOL)
        value.left = *digits == '0' ? "false" : "true";
    else if (type->kind == HK_CXX_NUMBER)
        value.left = spell(in, "%s%s", sign, digits);
    else
        value.left = spell(in, "(%s)%s%s", type->left, sign, digits);
    return make(in, value);
}

static type_ref read_argument(reader *in) {
    if (accept(in, "L")) return read_literal(in);
    if (accept(in, "J")) return read_arguments(in);
    if (!accept(in, "XT")) return read_type(in);
    type_ref value = read_template_parameter(in);
    expect(in, "E");
    return value;
}

/* Up to and with the E. */
static type_ref read_arguments(reader *in) {
    type_list list = {0};
    if (++in->depth > MAX_DEPTH) give_up(in);
    while (!in->failed && !accept(in, "E")) append(in, &list, read_argument(in));
    in->depth--;
    return make_list(in, &list);
}

/* Up to an E or the end, with packs spread out. */
static type_ref read_parameters(reader *in) {
    type_list list = {0};
    while (*in->at && *in->at != 'E' && !accept(in, "v")) {
        type_ref type = read_type(in);
        if (type->kind != HK_CXX_LIST) append(in, &list, type);
        for (size_t i = 0; type->kind == HK_CXX_LIST && i < type->count; i++)
            append(in, &list, type->items[i]);
    }
    return make_list(in, &list);
}

/* After the F. */
static type_ref read_function(reader *in) {
    accept(in, "Y");
    type_ref result = read_type(in);
    hk_cxx_type type = {.kind = HK_CXX_FUNCTION, .left = result->left};
    type.target = read_parameters(in);
    type.right = spell(in, "(%s)%s", type.target->left, result->right);
    expect(in, "E");
    inherit(&type, result);
    inherit(&type, type.target);
    return make(in, type);
}

/* After the A. */
static type_ref read_array(reader *in) {
    const char *length = accept(in, "T") ? read_template_parameter(in)->left : read_digits(in);
    expect(in, "_");
    type_ref element = read_type(in);
    hk_cxx_type type = {.kind = HK_CXX_ARRAY, .left = element->left, .target = element};
    type.right = spell(in, "[%s]%s", length, element->right);
    inherit(&type, element);
    return make(in, type);
}

static type_ref read_qualified(reader *in) {
    accept(in, "r");
    bool is_volatile = accept(in, "V");
    bool is_const = accept(in, "K");
    type_ref type = read_type(in);
    if (is_volatile) type = derive(in, type, "volatile");
    return is_const ? derive(in, type, "const") : type;
}

/* The types that a later part of the symbol can refer back to. */
static type_ref read_compound(reader *in) {
    type_ref arguments = NULL;
    if (*in->at && strchr("rVK", *in->at)) return read_qualified(in);
    if (accept(in, "P")) return derive(in, read_type(in), "*");
    if (accept(in, "R")) return derive(in, read_type(in), "&");
    if (accept(in, "O")) return derive(in, read_type(in), "&&");
    if (accept(in, "F") || accept(in, "DoF")) return read_function(in);
    if (accept(in, "A")) return read_array(in);
    if (accept(in, "T")) return read_template_parameter(in);
    if (!accept(in, "Dp")) return read_name(in, &arguments);
    type_ref pack = read_type(in);
    return pack->kind == HK_CXX_LIST ? pack : give_up(in);
}

static type_ref read_type(reader *in) {
    for (size_t i = 0; i < HK_COUNT(builtins); i++)
        if (accept(in, builtins[i].code))
            return make(in, (hk_cxx_type){.kind = builtins[i].kind,
                                          .left = builtins[i].spelling,
                                          .dtype = builtins[i].dtype});
    if (in->failed || in->depth >= MAX_DEPTH) return give_up(in);
    in->depth++;
    bool may_be_template = *in->at == 'T' || *in->at == 'S';
    bool is_known = !hk_starts_with(in->at, "St") && accept(in, "S");
    type_ref type = is_known ? read_back_reference(in) : remember(in, read_compound(in));
    if (may_be_template && accept(in, "I"))
        type = remember(in, with_arguments(in, type, read_arguments(in)));
    in->depth--;
    return type;
}

hk_demangled hk_demangle(const char *symbol, hk_arena *arena) {
    hk_demangled result = {0};
    /* Relocatable code puts a prefix before what is static. */
    const char *start = hk_starts_with(symbol, "__nv_static_") ? strstr(symbol, "__Z") : NULL;
    reader in = {.at = start ? start + 1 : symbol, .arena = arena};
    if (!accept(&in, "_Z")) return result;
    type_ref arguments = NULL;
    type_ref name = read_name(&in, &arguments);
    if (!in.failed) {
        result.name = name->left;
        result.template_arguments = in.arguments = arguments;
    }
    if (arguments && *in.at) read_type(&in); /* a template's symbol has its return type */
    type_ref parameters = *in.at ? read_parameters(&in) : NULL;
    if (!in.failed && !*in.at) result.parameters = parameters;
    free((void *)in.seen.items);
    return result;
}
