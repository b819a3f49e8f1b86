/* All that a compile depends on, copied from the caller and from the disk. */
#ifndef HK_JIT_REQUEST_H
#define HK_JIT_REQUEST_H

#include "driver/nvrtc.h"

/* The source, or a header that it can reach. */
typedef struct hk_input {
    char *name; /* a file's is its path */
    char *text;
    bool is_file;
    char *alias; /* how it is included, if NVRTC must be given `text` in place of the file */
} hk_input;

typedef struct hk_request {
    hk_target target;
    hk_compiler *compiler;
    hk_list flags;        /* as NVRTC takes them, but for those below */
    hk_list include_dirs; /* the user's */
    hk_list pre_includes;
    hk_list macros;      /* the names that flags define */
    hk_text definitions; /* -D and -U, as directives */
    hk_list instantiate;
    int special_sm; /* 90 and 'a', if the flags ask for sm_90a and the target can run that */
    char special_suffix;
    hk_input *inputs; /* the source comes first */
    size_t input_count;
    size_t input_capacity;
    hk_list shadowed;     /* standard headers that the user has files for */
    hk_list spellings;    /* the names in an #include that mean a file */
    hk_list meanings;     /* the path that each of those means */
    bool is_ambiguous;    /* one of them could mean several files */
    char *working_folder; /* which relative names start from; NULL if there is none */
    hk_text key;
    bool is_cacheable; /* false if the scan cannot tell what it includes */
    bool uses_disk_cache;
    bool is_checked;
} hk_request;

/* `request` starts from {0}, and needs hk_request_free after a failure too. */
hk_status hk_request_make(const char *source, const hk_compile_options *options,
                          const hk_target *target, hk_request *request);
void hk_request_free(hk_request *request);

/* Whether NVRTC would still find the files, and they still hold what the key says. */
bool hk_request_is_current(const hk_request *request);

/* Whether the inputs' kept text can stand in for all of the files. */
static inline bool hk_request_can_replay(const hk_request *request) {
    return request->is_cacheable && !request->is_ambiguous;
}

/* The steps of hk_request_make. */
hk_status hk_request_read_flags(hk_request *request, const char *const *options, size_t count);
hk_status hk_request_add_input(hk_request *request, const char *name, hk_text *text);
hk_status hk_request_scan_includes(hk_request *request, const hk_header *headers, size_t count);
void hk_request_add_to_key(hk_request *request, const char *label, const char *value);

#endif
