/* Compiling. A program is device code and its kernels' signatures; making one needs no device. */
#ifndef HOTKILN_PROGRAM_H
#define HOTKILN_PROGRAM_H

#include <hotkiln/cache.h>
#include <hotkiln/dtype.h>

typedef struct hk_program hk_program;

/* A header that the source can #include by name, with no file behind it. */
typedef struct hk_header {
    const char *name;
    const char *text;
} hk_header;

typedef struct hk_compile_options {
    size_t struct_size;
    const char *file_name;      /* what messages call the source; its folder is searched */
    const char *const *options; /* as for nvcc: "-DN=4", "--use_fast_math" */
    size_t option_count;
    const hk_header *headers;
    size_t header_count;
    const char *const *include_dirs;
    size_t include_dir_count;
    const char *const *instantiate; /* templates to compile: "scale<float>" */
    size_t instantiate_count;
    bool relocatable; /* compile for hk_module_link */
    bool disk_cache;  /* true by default; the memory cache is always used */
    bool checked;     /* load it in checked mode, as HOTKILN_CHECKED=1 does with every program */
} hk_compile_options;

HK_API void hk_compile_options_init_sized(hk_compile_options *options, size_t size);
#define hk_compile_options_init(options)                                                           \
    hk_compile_options_init_sized(options, sizeof(hk_compile_options))

/* What the code has to run on. hk_device_target gives a device's. To vary that one, copy its
 * members but for `struct_size`, since the library's struct may be larger than yours. */
typedef struct hk_target {
    size_t struct_size;
    int32_t sm;             /* the compute capability to compile for: 75, 90, 120 */
    int32_t hardware_sm;    /* what really runs the code, if that is newer than `sm`; else 0 */
    int32_t driver_version; /* 12040 for CUDA 12.4; 0 if no driver limits the choice of NVRTC */
    bool ptx;               /* PTX even where a cubin is possible */
} hk_target;

HK_API void hk_target_init_sized(hk_target *target, size_t size);
#define hk_target_init(target) hk_target_init_sized(target, sizeof(hk_target))

/* `options` may be NULL. On HK_ERROR_COMPILE, hk_last_error() has the compiler's whole log. */
HK_API hk_status hk_program_compile(const char *source, const hk_compile_options *options,
                                    const hk_target *target, hk_program **program);
HK_API hk_status hk_program_compile_file(const char *path, const hk_compile_options *options,
                                         const hk_target *target, hk_program **program);

/* Copies a cubin or PTX made elsewhere. Its parameters are known by their sizes only. Of `options`,
 * which may be NULL, only `checked` applies. */
HK_API hk_status hk_program_from_image(const void *image, size_t size,
                                       const hk_compile_options *options, hk_program **program);

HK_API hk_program *hk_program_retain(hk_program *program);
HK_API void hk_program_release(hk_program *program);

/* The cubin or PTX. A NUL, not counted in `size`, follows it. */
HK_API const void *hk_program_image(const hk_program *program, size_t *size);
HK_API bool hk_program_is_ptx(const hk_program *program);

/* The compiler's warnings; empty if it had none. */
HK_API const char *hk_program_log(const hk_program *program);

HK_API size_t hk_program_kernel_count(const hk_program *program);

/* A kernel's name as the source spells it, with its parameters if it is overloaded; NULL if `index`
 * is out of range. */
HK_API const char *hk_program_kernel_name(const hk_program *program, size_t index);

/* What the compiler says that a kernel uses on a GPU, without checked mode. Sizes are in bytes.
 * Only ever grows. */
typedef struct hk_kernel_resources {
    size_t struct_size;
    int32_t sm; /* that the figures are for */
    int32_t registers;
    uint64_t static_shared;
    uint64_t stack; /* a thread's local arrays and spilled registers */
    uint64_t spill_stores;
    uint64_t spill_loads;
} hk_kernel_resources;

/* Set `resources->struct_size` first. It compiles the source once more, unless the disk cache has
 * the report. */
HK_API hk_status hk_program_get_resources(const hk_program *program, size_t index,
                                          hk_kernel_resources *resources);

/* Adds a folder that holds Python's `nvidia` wheels to the places searched for NVRTC and CUDA's
 * headers. These folders come first, in the order given. */
HK_API hk_status hk_compiler_add_search_dir(const char *folder);

/* The NVRTC that `target` gets. The strings last as long as the process. Only ever grows. */
typedef struct hk_compiler_info {
    const char *path;
    int32_t version;                 /* 12080 for 12.8 */
    const char *const *include_dirs; /* CUDA's headers, where they were found */
    size_t include_dir_count;
} hk_compiler_info;

HK_API hk_status hk_compiler_find(const hk_target *target, const hk_compiler_info **info);

/* Every NVRTC that was found, in the order of the search. Only ever grows. */
typedef struct hk_compiler_candidate {
    size_t struct_size;
    const char *path;
    int32_t version; /* 0 if it is unknown */
    bool chosen;
    const char *reason; /* why `target` gets it, or does not */
} hk_compiler_candidate;

/* Set `candidate->struct_size` first. HK_ERROR_INDEX past the last one. */
HK_API hk_status hk_compiler_get_candidate(const hk_target *target, size_t index,
                                           hk_compiler_candidate *candidate);

#endif
