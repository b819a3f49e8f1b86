/* A user's texts as terms and a rule. Each text is a header of its own, so errors point into it. */
#include "ops/reduce/custom.h"

static const char *stored_type(const hk_custom_call *call, size_t index) {
    return hk_device_type_name(call->key.dtypes[index]);
}

static bool is_scalar(const hk_custom_call *call, size_t index) {
    return call->key.scalars >> index & 1;
}

/* A constructor converts each field, where braces alone would refuse to narrow. */
static void write_struct(const hk_custom_call *call, hk_text *text) {
    const hk_declarations *fields = &call->custom->fields;
    hk_text_append(text, "struct State {\n");
    for (size_t i = 0; i < fields->count; i++)
        hk_text_appendf(text, "    %s %s;\n", hk_device_type_name(hk_custom_field_dtype(call, i)),
                        fields->items[i].name);
    hk_text_append(text, "    State() = default;\n    template <");
    for (size_t i = 0; i < fields->count; i++)
        hk_text_appendf(text, "%sclass hk_T%zu", i ? ", " : "", i);
    hk_text_append(text, "> __device__ State(");
    for (size_t i = 0; i < fields->count; i++)
        hk_text_appendf(text, "%shk_T%zu hk_%zu", i ? ", " : "", i, i);
    hk_text_append(text, ") {\n");
    for (size_t i = 0; i < fields->count; i++)
        hk_text_appendf(text, "        %s = hk::convert<%s>(hk_%zu);\n", fields->items[i].name,
                        hk_device_type_name(hk_custom_field_dtype(call, i)), i);
    hk_text_append(text, "    }\n};\n");
}

static void write_scalars(const hk_custom_call *call, hk_text *text) {
    hk_text_append(text, "struct Scalars {\n    alignas(16) hk::i64 n;\n");
    for (size_t i = 0; i < call->custom->declared.input_count; i++)
        if (is_scalar(call, i))
            hk_text_appendf(text, "    alignas(16) %s hk_%zu;\n", stored_type(call, i), i);
    hk_text_append(text, "};\n");
}

/* Gives input `index` its declared name, from `prefix` and its number. */
static void write_input(const hk_custom_call *call, size_t index, const char *prefix,
                        hk_text *text) {
    const hk_declaration *declared = &call->custom->declared.items[index];
    const char *type = stored_type(call, index);
    if (declared->is_raw)
        hk_text_appendf(text, "    const %s *const %s = static_cast<const %s *>(%s%zu);\n", type,
                        declared->name, type, prefix, index);
    else
        hk_text_appendf(
            text, "    const auto %s = hk::convert<%s>(hk::convert<%s>(%s%zu));\n", declared->name,
            hk_device_type_name(hk_working_dtype(call->key.dtypes[index])), type, prefix, index);
}

/* The rest of a function that returns one text, which sees the scalars and then `locals`. */
static void write_body(const hk_custom_call *call, const char *locals, const char *result,
                       int which, hk_text *text) {
    const hk_declarations *declared = &call->custom->declared;
    if (!hk_declares(declared, "n")) hk_text_append(text, "    const hk::i64 n = hk_scalars.n;\n");
    for (size_t i = 0; i < declared->input_count; i++)
        if (is_scalar(call, i)) write_input(call, i, "hk_scalars.hk_", text);
    hk_text_appendf(text, "    { %s return hk::Make<%s>::from(\n#include \"%s\"\n    ); }\n}\n",
                    locals, result, call->custom->texts[which].name);
}

static void write_term(const hk_custom_call *call, hk_text *text) {
    const hk_declarations *declared = &call->custom->declared;
    const hk_array *const *array = call->arrays;
    hk_text_append(text, "__device__ inline hk_State term(const Scalars &hk_scalars, hk::i64 hk_i");
    for (size_t i = 0; i < declared->input_count; i++)
        if (!is_scalar(call, i) && !declared->items[i].is_raw)
            hk_text_appendf(text, ", %s hk_%zu",
                            hk_device_type_name(hk_array_get_info(*array++)->dtype), i);
    for (size_t i = 0; i < declared->input_count; i++)
        if (declared->items[i].is_raw) hk_text_appendf(text, ", const void *hk_%zu", i);
    hk_text_append(text, ") {\n");
    for (size_t i = 0; i < declared->input_count; i++)
        if (!is_scalar(call, i)) write_input(call, i, "hk_", text);
    write_body(call, hk_declares(declared, "i") ? "" : "const hk::i64 i = hk_i;", "hk_State",
               HK_TEXT_MAP, text);
}

static void write_rule(const hk_custom_call *call, hk_text *text) {
    const hk_declarations *declared = &call->custom->declared;
    hk_text_append(text, "struct hk_Texts {\nconst Scalars &hk_scalars;\n"
                         "__device__ hk_State hk_combine(hk_State hk_a, hk_State hk_b) const {\n");
    write_body(call, "const hk_State a = hk_a, b = hk_b;", "hk_State", HK_TEXT_COMBINE, text);
    if (call->custom->has_identity) {
        hk_text_append(text, "__device__ hk_State hk_identity() const {\n");
        write_body(call, "", "hk_State", HK_TEXT_IDENTITY, text);
    }
    hk_text_appendf(text,
                    "__device__ hk_Output hk_finish(hk_State hk_a, hk::i64 hk_count) const {\n"
                    "    hk_Output %s;\n",
                    declared->items[declared->input_count].name);
    write_body(call,
               hk_declares(declared, "count")
                   ? "const hk_State a = hk_a;"
                   : "const hk_State a = hk_a; const auto count = hk_count;",
               "hk_Output", HK_TEXT_FINISH, text);
    hk_text_appendf(text, "};\nusing hk_Rule = hk::%s<hk_Texts, hk_State>;\n",
                    call->custom->has_identity ? "CustomRule" : "RuleWithoutIdentity");
}

void hk_custom_write(const void *context, hk_text *text) {
    const hk_custom_call *call = context;
    const hk_declarations *declared = &call->custom->declared;
    bool is_struct = call->custom->fields.count > 1;
    /* A text need not use every name that it is given. */
    hk_text_append(text, "#pragma nv_diag_suppress 177, 550\n#include \"ops/reduce/custom.cuh\"\n");
    hk_declarations_write_letters(declared, call->key.dtypes, text);
    if (is_struct) write_struct(call, text);
    hk_text_appendf(text,
                    "#include \"preamble\"\nnamespace hk_terms {\n"
                    "using hk_State = %s;\nusing hk_Output = %s;\n",
                    is_struct ? "State" : hk_device_type_name(hk_custom_field_dtype(call, 0)),
                    hk_device_type_name(hk_working_dtype(call->rule.output)));
    write_scalars(call, text);
    write_term(call, text);
    write_rule(call, text);
    hk_text_append(text, "}\n");
}
