/* CUDA's device runtime, the library behind launches from kernels. */
#include <string.h>

#include "base/files.h"
#include "driver/nvrtc.h"
#include "jit/signature.h"

enum { LARGEST_ARCHIVE = 256 << 20 };

#define ARCHIVE "libcudadevrt.a"

/* PTX and a cubin's symbol table both spell out what they import. */
bool hk_program_needs_device_runtime(const hk_program *program) {
    static const char *const stems[] = {"__cudaCDP", "cudaLaunchDevice", "cudaGetParameterBuffer"};
    size_t size = 0;
    const void *image = hk_program_image(program, &size);
    for (size_t i = 0; i < HK_COUNT(stems); i++)
        if (memmem(image, size, stems[i], strlen(stems[i]))) return true;
    return false;
}

hk_status hk_device_runtime_read(const hk_target *target, hk_text *archive) {
    hk_status status = HK_OK;
    const hk_compiler_info *compiler = NULL;
    hk_list found = {0};
    HK_TRY(hk_compiler_find(target, &compiler));
    for (size_t i = 0; i < compiler->include_dir_count && !found.count; i++)
        hk_glob(compiler->include_dirs[i], "../{lib,lib64,lib/*-linux-gnu}/" ARCHIVE, &found);
    HK_TRY(hk_list_status(&found));
    if (!found.count) hk_compilers_search_again();
    HK_REQUIRE(found.count, HK_ERROR_COMPILE,
               "a launch from a kernel needs " ARCHIVE ", which is not installed with %s: install "
               "a CUDA %d toolkit, or conda-forge's cuda-cudart-static%s",
               compiler->path, compiler->version / 1000,
               compiler->version >= 13000 ? ", or run `pip install \"hotkiln[cu13]\"`" : "");
    HK_TRY(hk_file_read(found.items[0], LARGEST_ARCHIVE, archive));
done:
    hk_list_free(&found);
    return status;
}
