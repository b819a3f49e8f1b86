/* A cubin is an ELF file. Each kernel has a section of attributes that gives its parameters. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "jit/image.h"

enum {
    MACHINE_CUDA = 190,
    SYMBOL_IS_KERNEL = 0x10, /* in st_other */
    SYMBOL_CUDA_OBJECT = 13, /* a variable's type in relocatable code */
    FORMAT_WITH_DATA = 4,    /* an attribute's other formats keep their value in its header */
    PARAMETER = 0x17,
    LARGE_PARAMETER = 0x45, /* where they take more than 4 KB in all */
    MAX_SYMBOL_LENGTH = 1 << 16
};

typedef struct elf {
    const unsigned char *bytes;
    size_t size;
    Elf64_Ehdr header;
} elf;

#define MALFORMED "the cubin is damaged or cut short: "

static bool contains(const elf *file, uint64_t offset, uint64_t size) {
    return offset <= file->size && size <= file->size - offset;
}

static Elf64_Shdr section_at(const elf *file, size_t index) {
    Elf64_Shdr section = {0};
    if (index < file->header.e_shnum)
        memcpy(&section, file->bytes + file->header.e_shoff + index * sizeof section,
               sizeof section);
    return section;
}

/* NULL if it is not inside the table. */
static const char *string_at(const elf *file, size_t table_index, uint64_t offset) {
    Elf64_Shdr table = section_at(file, table_index);
    if (table.sh_type != SHT_STRTAB || offset >= table.sh_size) return NULL;
    const char *string = (const char *)file->bytes + table.sh_offset + offset;
    size_t left = table.sh_size - offset;
    return memchr(string, 0, left < MAX_SYMBOL_LENGTH ? left : MAX_SYMBOL_LENGTH) ? string : NULL;
}

/* Memory that starts empty has a size and no bytes in the file. */
static bool has_bytes(const elf *file, Elf64_Shdr section) {
    const char *name = string_at(file, file->header.e_shstrndx, section.sh_name);
    return section.sh_type != SHT_NOBITS && section.sh_type != SHT_NULL &&
           !(section.sh_type >= SHT_LOPROC && name &&
             (strstr(name, ".nv.shared") || strstr(name, ".nv.local") ||
              strcmp(name, ".nv.global") == 0 || hk_starts_with(name, ".nv.merc.")));
}

/* The driver is given no size, so all that it will read has to be checked here. */
static hk_status check_bounds(elf *file) {
    hk_status status = HK_OK;
    const Elf64_Ehdr *header = &file->header;
    HK_REQUIRE(file->size >= sizeof *header, HK_ERROR_COMPILE, MALFORMED "it has no whole header");
    memcpy(&file->header, file->bytes, sizeof *header);
    HK_REQUIRE(header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == MACHINE_CUDA,
               HK_ERROR_COMPILE, "the image is an ELF file, but no cubin");
    HK_REQUIRE(header->e_shentsize == sizeof(Elf64_Shdr) &&
                   contains(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)) &&
                   contains(file, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize),
               HK_ERROR_COMPILE, MALFORMED "its tables lie outside it");
    Elf64_Shdr names = section_at(file, header->e_shstrndx);
    HK_REQUIRE(names.sh_type == SHT_STRTAB && contains(file, names.sh_offset, names.sh_size),
               HK_ERROR_COMPILE, MALFORMED "its sections have no names");
    for (size_t i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section = section_at(file, i);
        HK_REQUIRE(!has_bytes(file, section) || contains(file, section.sh_offset, section.sh_size),
                   HK_ERROR_COMPILE, MALFORMED "a section lies outside it");
    }
done:
    return status;
}

static Elf64_Shdr attributes_of(const elf *file, const char *kernel) {
    static const char prefix[] = ".nv.info.";
    for (size_t i = 0; i < file->header.e_shnum; i++) {
        Elf64_Shdr section = section_at(file, i);
        if (section.sh_type != SHT_LOPROC) continue;
        const char *name = string_at(file, file->header.e_shstrndx, section.sh_name);
        if (name && hk_starts_with(name, prefix) && strcmp(name + strlen(prefix), kernel) == 0 &&
            contains(file, section.sh_offset, section.sh_size))
            return section;
    }
    return (Elf64_Shdr){0};
}

typedef struct attribute {
    uint8_t format;
    uint8_t kind;
    uint16_t size;
} attribute;

typedef struct parameter_attribute {
    uint32_t unused;
    uint16_t ordinal;
    uint16_t offset;
    uint32_t packed; /* has the size */
} parameter_attribute;

static hk_status read_kernel(const elf *file, const char *symbol, hk_image_index *index) {
    hk_status status = HK_OK;
    Elf64_Shdr section = attributes_of(file, symbol);
    size_t room = section.sh_size / (sizeof(attribute) + sizeof(parameter_attribute));
    size_t count = 0;
    hk_image_parameter *parameters = calloc(room + 1, sizeof *parameters);
    HK_REQUIRE_MEMORY(parameters);
    HK_REQUIRE(section.sh_type, HK_ERROR_COMPILE, MALFORMED "a kernel has no attributes");
    const unsigned char *at = file->bytes + section.sh_offset;
    for (const unsigned char *end = at + section.sh_size; end - at >= (int)sizeof(attribute);) {
        attribute head;
        parameter_attribute body;
        memcpy(&head, at, sizeof head);
        at += sizeof head;
        if (head.format != FORMAT_WITH_DATA) continue;
        HK_REQUIRE(head.size <= end - at, HK_ERROR_COMPILE,
                   MALFORMED "an attribute overruns its section");
        if ((head.kind == PARAMETER || head.kind == LARGE_PARAMETER) && head.size >= sizeof body) {
            memcpy(&body, at, sizeof body);
            HK_REQUIRE(body.ordinal < room, HK_ERROR_COMPILE,
                       MALFORMED "a parameter is out of range");
            parameters[body.ordinal].size =
                head.kind == PARAMETER ? body.packed >> 18 : body.packed & 0xFFFF;
            if (body.ordinal >= count) count = body.ordinal + 1U;
        }
        at += head.size;
    }
    for (size_t i = 0; i < count; i++)
        HK_REQUIRE(parameters[i].size, HK_ERROR_COMPILE, MALFORMED "a parameter has no size");
    HK_TRY(hk_image_add_kernel(index, symbol, strlen(symbol), parameters, count));
done:
    free(parameters);
    return status;
}

static hk_status read_symbols(const elf *file, Elf64_Shdr table, hk_image_index *index) {
    hk_status status = HK_OK;
    for (size_t i = 0; i < table.sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, file->bytes + table.sh_offset + i * sizeof symbol, sizeof symbol);
        if (symbol.st_shndx == SHN_UNDEF) continue;
        const char *name = string_at(file, table.sh_link, symbol.st_name);
        HK_REQUIRE(name, HK_ERROR_COMPILE, MALFORMED "a symbol has no name");
        int type = ELF64_ST_TYPE(symbol.st_info);
        if (type == STT_FUNC && symbol.st_other & SYMBOL_IS_KERNEL)
            HK_TRY(read_kernel(file, name, index));
        if ((type == STT_OBJECT || type == SYMBOL_CUDA_OBJECT) && name[0] != '.')
            hk_list_add(&index->globals, name);
    }
    status = hk_list_status(&index->globals);
done:
    return status;
}

hk_status hk_image_index_cubin(const void *cubin, size_t size, hk_image_index *index) {
    elf file = {.bytes = cubin, .size = size};
    hk_status status = check_bounds(&file);
    if (status != HK_OK) return status;
    for (size_t i = 0; i < file.header.e_shnum; i++)
        if (section_at(&file, i).sh_type == SHT_SYMTAB)
            return read_symbols(&file, section_at(&file, i), index);
    return hk_fail(HK_ERROR_COMPILE, MALFORMED "it has no symbols");
}
