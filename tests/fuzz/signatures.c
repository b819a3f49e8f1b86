/* What a kernel's parameters are read from: its mangled name, and DWARF. */
#include "jit/demangle.h"
#include "jit/layout.h"
#include "jit/program.h"
#include "target.h"

/* The first two bytes give the size of the abbreviations. The entries follow those. */
static void read_dwarf(const uint8_t *data, size_t size, hk_arena *arena) {
    uint16_t split = 0;
    if (size < sizeof split) return;
    memcpy(&split, data, sizeof split);
    if (split > size - sizeof split) return;
    const size_t rest = size - sizeof split - split;
    hk_text abbreviations = {.data = as_string(data + sizeof split, split), .size = split};
    hk_text info = {.data = as_string(data + size - rest, rest), .size = rest};
    hk_dwarf dwarf = {0};
    const size_t count = hk_dwarf_read(&abbreviations, &info, &dwarf) ? dwarf.count : 0;
    for (size_t i = 0, described = 0; i < count && described < 4; i++) {
        hk_parameter_details details = {0};
        if (dwarf.dies[i].tag != DW_TAG_PARAMETER) continue;
        hk_describe_record(&dwarf, &dwarf.dies[i], arena, &details);
        described++;
    }
    free(dwarf.dies);
    hk_text_free(&info);
    hk_text_free(&abbreviations);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hk_arena arena = {0};
    char *symbol = as_string(data, size);
    (void)hk_demangle(symbol, &arena);
    read_dwarf(data, size, &arena);
    hk_arena_free(&arena);
    free(symbol);
    return 0;
}

void give_seeds(seed_taker take) {
    hk_program *program = sample_program(true, "-G");
    const char *symbols = program->output.symbols.data;
    for (size_t at = 0; at < program->output.symbols.size; at += strlen(symbols + at) + 1)
        take(symbols + at, strlen(symbols + at));
    hk_text abbreviations = {0};
    hk_text info = {0};
    hk_text seed = {0};
    hk_ptx_read_section(program->output.ptx.data, "debug_abbrev", &abbreviations);
    hk_ptx_read_section(program->output.ptx.data, "debug_info", &info);
    hk_text_append_bytes(&seed, &(uint16_t){abbreviations.size}, sizeof(uint16_t));
    hk_text_append_bytes(&seed, abbreviations.data, abbreviations.size);
    hk_text_append_bytes(&seed, info.data, info.size);
    take(seed.data, seed.size);
    hk_text_free(&seed);
    hk_text_free(&info);
    hk_text_free(&abbreviations);
    hk_program_release(program);
}
