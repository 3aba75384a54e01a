#include "daemon/collector/symbols/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/measurement/site.h"
#include "daemon/collector/symbols/demangle.h"

enum { SCOPE_DEPTH_MAX = 256 };

struct symbol {
    uint64_t address, size;
    const char *name; /* borrowed from the file */
};

struct elf_file {
    Dwfl *session;
    Dwfl_Module *module;
    struct symbol *symbols; /* by address, and the best of several names last */
    size_t symbol_count;
};

/* With this variable set, libdw would ask servers for debug files while a run waits for us. */
__attribute__((constructor)) static void keep_libdw_offline(void)
{
    unsetenv("DEBUGINFOD_URLS");
}

/* Of aliases, the plainest is the one that the programmer wrote: exp, not __exp_finite. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;

    return COMPARE(a->address, b->address)
               ?: COMPARE(a->size, b->size)
               ?: COMPARE(strspn(b->name, "_"), strspn(a->name, "_"))
               ?: COMPARE(strlen(b->name), strlen(a->name)) ?: strcmp(b->name, a->name);
}

static void read_symbols(struct elf_file *file)
{
    for (int i = 0, count = dwfl_module_getsymtab(file->module); i < count; i++) {
        GElf_Sym entry;
        GElf_Word section;
        struct symbol symbol;

        symbol.name =
            dwfl_module_getsym_info(file->module, i, &entry, &symbol.address, &section, NULL, NULL);
        if (!symbol.name || !*symbol.name || section == SHN_UNDEF)
            continue;
        symbol.size = entry.st_size;
        bool is_code =
            GELF_ST_TYPE(entry.st_info) == STT_FUNC ||
            (GELF_ST_TYPE(entry.st_info) == STT_NOTYPE && GELF_ST_BIND(entry.st_info) != STB_LOCAL);
        if (is_code && ARRAY_APPEND(file->symbols, file->symbol_count, symbol))
            break;
    }
    if (file->symbol_count)
        qsort(file->symbols, file->symbol_count, sizeof(struct symbol), compare_symbols);
}

static uint64_t build_id_of(Dwfl_Module *module)
{
    const unsigned char *bits;
    GElf_Addr address;
    uint64_t id = 0;

    if (dwfl_module_build_id(module, &bits, &address) >= BUILD_ID_BYTES)
        memcpy(&id, bits, BUILD_ID_BYTES);
    return id;
}

struct elf_file *elf_file_open(const char *path, uint64_t build_id)
{
    static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
    struct elf_file *file = calloc(1, sizeof(*file));
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    GElf_Addr bias;

    if (file && fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        (file->session = dwfl_begin(&callbacks)))
        file->module = dwfl_report_elf(file->session, path, path, fd, 0, true);
    if (fd >= 0 && !(file && file->module))
        close(fd);
    if (!file || !file->module || dwfl_report_end(file->session, NULL, NULL) != 0 ||
        !dwfl_module_getelf(file->module, &bias) || build_id_of(file->module) != build_id) {
        elf_file_close(file);
        return NULL;
    }
    read_symbols(file);
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    dwfl_end(file->session);
    free(file->symbols);
    free(file);
}

char *elf_file_function(struct elf_file *file, uint32_t address)
{
    size_t low = 0, high = file->symbol_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (file->symbols[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct symbol *symbol = low ? &file->symbols[low - 1] : NULL;
    return symbol && address - symbol->address < MAX(symbol->size, 1) ? demangle(symbol->name)
                                                                      : NULL;
}

/* Clang writes no index of addresses, so the units are asked one by one. */
static bool find_unit(struct elf_file *file, Dwarf_Addr address, Dwarf_Die *unit)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(file->module, &bias);

    for (Dwarf_CU *cu = NULL;
         dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, unit, NULL) == 0;) {
        if (dwarf_haspc(unit, address) == 1)
            return true;
    }
    return false;
}

/* The innermost ones that hold an address. */
struct scopes {
    Dwarf_Die function, inlined;
    bool has_function, has_inlined;
};

/* The body of an OpenMP construct is described inside a function that does not hold its code. */
static bool may_hold_code(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static bool find_scopes(Dwarf_Die *parent, Dwarf_Addr address, int depth, struct scopes *scopes)
{
    Dwarf_Die child;

    for (int end = depth < SCOPE_DEPTH_MAX ? dwarf_child(parent, &child) : 1; !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);

        if (!may_hold_code(tag))
            continue;
        bool holds = dwarf_haspc(&child, address) == 1;
        if (holds && tag == DW_TAG_subprogram)
            *scopes = (struct scopes){ .function = child, .has_function = true };
        if (holds && tag == DW_TAG_inlined_subroutine) {
            scopes->inlined = child;
            scopes->has_inlined = true;
        }
        if (find_scopes(&child, address, depth + 1, scopes) || holds)
            return true;
    }
    return false;
}

static struct scopes scopes_at(struct elf_file *file, uint32_t address)
{
    struct scopes scopes = { 0 };
    Dwarf_Die unit;

    if (find_unit(file, address, &unit))
        find_scopes(&unit, address, 0, &scopes);
    return scopes;
}

char *elf_file_line(struct elf_file *file, uint32_t address)
{
    Dwarf_Die unit;
    Dwarf_Line *line = find_unit(file, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    const char *path = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;

    return path && dwarf_lineno(line, &number) == 0 && number > 0
               ? text_format("%s:%d", path, number)
               : NULL;
}

char *elf_file_function_source(struct elf_file *file, uint32_t address)
{
    struct scopes scopes = scopes_at(file, address);
    const char *path = scopes.has_function ? dwarf_decl_file(&scopes.function) : NULL;
    int number = 0;

    if (path && dwarf_decl_line(&scopes.function, &number) == 0 && number > 0)
        return text_format("%s:%d", path, number);
    return elf_file_line(file, address);
}

char *elf_file_inlined(struct elf_file *file, uint32_t address)
{
    struct scopes scopes = scopes_at(file, address);
    Dwarf_Attribute attribute;

    if (!scopes.has_inlined)
        return NULL;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(&scopes.inlined, DW_AT_linkage_name, &attribute))
            ?: dwarf_diename(&scopes.inlined);
    return name ? demangle(name) : NULL;
}
