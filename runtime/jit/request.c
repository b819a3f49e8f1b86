#include "jit/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/options.h"
#include "jit/encoding.h"
#include "jit/standard.h"

enum { MAX_LIST_LENGTH = 65536 };

void hk_compile_options_init_sized(hk_compile_options *options, size_t size) {
    const hk_compile_options defaults = {.struct_size = sizeof defaults, .disk_cache = true};
    hk_options_write(options, size, &defaults, sizeof defaults);
}

/* Each of these ends up on a line of generated source or of a message. */
static hk_status check_line(const char *string, const char *list, size_t index) {
    if (!string || !*string)
        return hk_fail(HK_ERROR_VALUE, "%s[%zu] is %s", list, index, string ? "empty" : "NULL");
    if (strpbrk(string, "\r\n"))
        return hk_fail(HK_ERROR_VALUE, "%s[%zu] has a line break", list, index);
    return HK_OK;
}

static hk_status check_length(const void *items, size_t count, const char *list) {
    if (count && !items) return hk_fail(HK_ERROR_VALUE, "`%s` is NULL, with a count", list);
    if (count > MAX_LIST_LENGTH)
        return hk_fail(HK_ERROR_VALUE, "`%s` has %zu items, and the limit is %d", list, count,
                       MAX_LIST_LENGTH);
    return HK_OK;
}

static hk_status check_lines(const char *const *strings, size_t count, const char *list) {
    hk_status status = check_length(strings, count, list);
    for (size_t i = 0; status == HK_OK && i < count; i++) status = check_line(strings[i], list, i);
    return status;
}

static hk_status check_options(const hk_compile_options *options) {
    hk_status status = HK_OK;
    HK_TRY(check_lines(options->options, options->option_count, "options"));
    HK_TRY(check_lines(options->include_dirs, options->include_dir_count, "include_dirs"));
    HK_TRY(check_lines(options->instantiate, options->instantiate_count, "instantiate"));
    HK_TRY(check_length(options->headers, options->header_count, "headers"));
    for (size_t i = 0; i < options->header_count; i++) {
        HK_TRY(check_line(options->headers[i].name, "the name of headers", i));
        HK_REQUIRE(options->headers[i].text, HK_ERROR_VALUE, "the text of headers[%zu] is NULL", i);
    }
    for (size_t i = 0; i < options->instantiate_count; i++) {
        const char *name = options->instantiate[i];
        HK_REQUIRE(!strpbrk(name, ";\\#") && !strstr(name, "/*") && !strstr(name, "//"),
                   HK_ERROR_VALUE, "instantiate[%zu] is `%s`: give one name, like `scale<float>`",
                   i, name);
    }
done:
    return status;
}

hk_status hk_request_add_input(hk_request *request, const char *name, hk_text *text) {
    hk_status status = HK_OK;
    hk_input input = {.name = strdup(name), .text = hk_text_take(text)};
    HK_REQUIRE_MEMORY(input.name && input.text);
    HK_TRY(hk_reserve((void *)&request->inputs, &request->input_capacity, request->input_count + 1,
                      sizeof input));
    request->inputs[request->input_count++] = input;
    hk_request_add_to_key(request, "name", input.name);
    hk_request_add_to_key(request, "text", input.text);
    input = (hk_input){0};
done:
    free(input.name);
    free(input.text);
    return status;
}

void hk_request_add_to_key(hk_request *request, const char *label, const char *value) {
    hk_text_append_bytes(&request->key, label, strlen(label) + 1);
    hk_text_append_bytes(&request->key, value, strlen(value) + 1);
}

static hk_status add_list_to_key(hk_request *request, const char *label, const hk_list *list) {
    for (size_t i = 0; i < list->count; i++) hk_request_add_to_key(request, label, list->items[i]);
    return hk_list_status(list);
}

static hk_status add_settings_to_key(hk_request *request) {
    hk_status status = HK_OK;
    const hk_target *target = &request->target;
    hk_text_appendf(&request->key, "hotkiln %s %llx sm %d %d %d%c driver %d ptx %d\n", hk_version(),
                    (unsigned long long)hk_standard_fingerprint(), target->sm, target->hardware_sm,
                    request->special_sm, request->special_sm ? request->special_suffix : '-',
                    target->driver_version, target->ptx);
    if (request->is_checked) hk_request_add_to_key(request, "mode", "checked");
    hk_request_add_to_key(request, "compiler", hk_text_string(&request->compiler->stamp));
    hk_request_add_to_key(request, "macros", hk_text_string(&request->definitions));
    HK_TRY(add_list_to_key(request, "flag", &request->flags));
    HK_TRY(add_list_to_key(request, "folder", &request->include_dirs));
    HK_TRY(add_list_to_key(request, "pre-include", &request->pre_includes));
    HK_TRY(add_list_to_key(request, "instantiate", &request->instantiate));
done:
    return status;
}

/* NVRTC puts the name into #line and .file directives as it is. */
static hk_status add_source(hk_request *request, const char *source, const char *file_name) {
    hk_text name = {0};
    hk_text text = {0};
    hk_text_append(&name, file_name && *file_name ? file_name : "kernel.cu");
    for (size_t i = 0; i < name.size; i++)
        if ((unsigned char)name.data[i] < ' ' || strchr("\"\\", name.data[i])) name.data[i] = '_';
    hk_append_clean(&text, source, strlen(source));
    text.failed |= name.failed;
    hk_status status = hk_request_add_input(request, hk_text_string(&name), &text);
    if (file_name && strcmp(hk_text_string(&name), file_name) != 0 && strchr(file_name, '/'))
        hk_list_adopt(&request->include_dirs, hk_path_folder(file_name));
    hk_text_free(&name);
    return status;
}

hk_status hk_request_make(const char *source, const hk_compile_options *options,
                          const hk_target *target, hk_request *request) {
    hk_status status = HK_OK;
    HK_REQUIRE(strnlen(source, HK_MAX_SOURCE_SIZE + 1) <= HK_MAX_SOURCE_SIZE, HK_ERROR_VALUE,
               "the source is larger than the limit of %d bytes", HK_MAX_SOURCE_SIZE);
    HK_TRY(check_options(options));
    HK_TRY(hk_target_read(target, &request->target));
    request->is_checked = options->checked;
    if (request->is_checked) request->target.ptx = true;
    HK_TRY(hk_compiler_choose(&request->target, &request->compiler));
    request->uses_disk_cache = options->disk_cache;
    request->working_folder = getcwd(NULL, 0);
    HK_REQUIRE(request->working_folder || errno == ENOENT || errno == EACCES,
               errno == ENOMEM ? HK_ERROR_OUT_OF_MEMORY : HK_ERROR_FILE,
               "cannot tell the working folder: %s", strerror(errno));
    HK_TRY(add_source(request, source, options->file_name));
    HK_TRY(hk_request_read_flags(request, options->options, options->option_count));
    if (options->relocatable) hk_list_add_once(&request->flags, "--relocatable-device-code=true");
    for (size_t i = 0; i < options->include_dir_count; i++)
        hk_list_adopt(&request->include_dirs, hk_path_absolute(options->include_dirs[i]));
    for (size_t i = 0; i < options->instantiate_count; i++)
        hk_list_add_once(&request->instantiate, options->instantiate[i]);
    HK_TRY(add_settings_to_key(request));
    HK_TRY(hk_request_scan_includes(request, options->headers, options->header_count));
    HK_TRY(hk_text_status(&request->key));
done:
    return status;
}

static bool is_in_same_folder(const hk_request *request) {
    char *now = getcwd(NULL, 0);
    const char *then = request->working_folder;
    bool is_same = now && then ? strcmp(now, then) == 0 : now == then;
    free(now);
    return is_same;
}

bool hk_request_is_current(const hk_request *request) {
    bool is_current = !request->spellings.count || is_in_same_folder(request);
    for (size_t i = 0; is_current && i < request->input_count; i++) {
        const hk_input *input = &request->inputs[i];
        if (!input->is_file) continue;
        hk_text now = {0};
        bool is_readable = false;
        is_current = hk_source_read(input->name, &now, &is_readable) == HK_OK &&
                     strcmp(hk_text_string(&now), input->text) == 0;
        hk_text_free(&now);
    }
    return is_current;
}

void hk_request_free(hk_request *request) {
    for (size_t i = 0; i < request->input_count; i++) {
        free(request->inputs[i].name);
        free(request->inputs[i].text);
        free(request->inputs[i].alias);
    }
    free(request->inputs);
    hk_list_free(&request->flags);
    hk_list_free(&request->include_dirs);
    hk_list_free(&request->pre_includes);
    hk_list_free(&request->macros);
    hk_text_free(&request->definitions);
    hk_list_free(&request->instantiate);
    hk_list_free(&request->shadowed);
    hk_list_free(&request->spellings);
    hk_list_free(&request->meanings);
    free(request->working_folder);
    hk_text_free(&request->key);
    *request = (hk_request){0};
}
