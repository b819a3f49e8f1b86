/* What a program knows about its kernels and globals: all that core/ needs from jit/. */
#ifndef HK_JIT_SIGNATURE_H
#define HK_JIT_SIGNATURE_H

#include <hotkiln/program.h>

#include "base/text.h"

typedef enum hk_parameter_kind {
    HK_PARAMETER_SIZED,  /* only the size is known: a loaded image */
    HK_PARAMETER_SCALAR, /* a number, a bool or an enum */
    HK_PARAMETER_STRUCT, /* a struct, union or vector by value */
    HK_PARAMETER_POINTER /* a pointer or a reference */
} hk_parameter_kind;

/* The element is the value itself, or what a pointer points to. */
typedef struct hk_parameter {
    hk_parameter_kind kind;
    uint32_t size;      /* in the kernel's parameter block */
    const char *type;   /* as C++ spells it: "const float4 *" */
    hk_dtype dtype;     /* of the element: HK_VOID for void and records, HK_UINT64 for a pointer */
    uint32_t lanes;     /* 4 for float4, else 1 */
    uint32_t alignment; /* of the element; 0 where only hk_program_describe knows */
    bool is_record;     /* the element is the user's struct: hk_program_describe has its layout */
    bool is_plain_char; /* `char`, which takes int8 and uint8 alike */
    bool is_const;      /* a pointer to const */
    bool is_enum;       /* by value: its sign is unknown, so it takes either range of its size */
} hk_parameter;

typedef struct hk_signature {
    const char *name;   /* "ns::scale<float>" */
    const char *symbol; /* in the image */
    size_t parameter_count;
    const hk_parameter *parameters;
} hk_signature;

typedef struct hk_parameter_details {
    const char *name;              /* NULL if unknown */
    const hk_layout *layout;       /* of a record element; NULL if unknown or opaque */
    uint32_t alignment;            /* of a record element; 0 if unknown */
    const bool *takes_either_sign; /* for each field: an enum or a plain `char`, given as signed */
} hk_parameter_details;

/* Whether it was compiled with `checked`. */
bool hk_program_is_checked(const hk_program *program);

/* Whether it calls CUDA's device runtime, as a launch from a kernel does. */
bool hk_program_needs_device_runtime(const hk_program *program);

/* Reads libcudadevrt.a, from the installation of the NVRTC that `target` gets. */
hk_status hk_device_runtime_read(const hk_target *target, hk_text *archive);

hk_status hk_program_read_resources(const hk_program *program, const hk_signature *signature,
                                    hk_kernel_resources *resources);

/* The results below live as long as the program. */

/* HK_ERROR_NOT_FOUND lists the kernels that there are; an ambiguous name is HK_ERROR_VALUE. */
hk_status hk_program_find_kernel(const hk_program *program, const char *name,
                                 const hk_signature **signature);

/* NULL if no listed kernel has that symbol. */
const hk_signature *hk_program_kernel_of(const hk_program *program, const char *symbol);

/* The text of the source, or of a header of the user's, that line information calls `file`; else
 * NULL. */
const char *hk_program_source(const hk_program *program, const char *file);

hk_status hk_program_find_global(const hk_program *program, const char *name, const char **symbol);

/* One entry for each parameter, or NULL if they cannot be had. The first call may compile, so ask
 * only for an error message or a record. Leaves the thread's last error alone. */
const hk_parameter_details *hk_program_describe(hk_program *program, const hk_signature *signature);

#endif
