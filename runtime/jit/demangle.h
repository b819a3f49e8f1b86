/* Reads the part of the Itanium C++ mangling that kernels and their parameters use. */
#ifndef HK_JIT_DEMANGLE_H
#define HK_JIT_DEMANGLE_H

#include <hotkiln/dtype.h>

#include "base/alloc.h"

typedef enum hk_cxx_kind {
    HK_CXX_NUMBER, /* or void */
    HK_CXX_NAMED,  /* a class or an enum */
    HK_CXX_POINTER,
    HK_CXX_ARRAY,
    HK_CXX_FUNCTION,
    HK_CXX_LIST, /* a parameter pack, or any other run of types */
    HK_CXX_OTHER
} hk_cxx_kind;

typedef struct hk_cxx_type hk_cxx_type;
struct hk_cxx_type {
    hk_cxx_kind kind;
    const char *left; /* the spelling, either side of where a declared name would go */
    const char *right;
    const char *plain; /* a number's or a class's, without qualifiers */
    hk_dtype dtype;
    bool is_const;
    bool uses_template_parameter;
    bool is_unresolved;              /* `typename T::type`: only the compiler knows what it is */
    const hk_cxx_type *target;       /* a pointer's or an array's element; a function's list */
    const hk_cxx_type *const *items; /* a list's */
    size_t count;
};

/* What could not be read is NULL. */
typedef struct hk_demangled {
    const char *name;
    const hk_cxx_type *template_arguments;
    const hk_cxx_type *parameters;
} hk_demangled;

hk_demangled hk_demangle(const char *symbol, hk_arena *arena);

#endif
