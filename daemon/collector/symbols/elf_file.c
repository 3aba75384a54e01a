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

struct unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;
};

struct elf_file {
    Dwfl *session;
    Dwfl_Module *module;
    struct symbol *symbols; /* by address, and the best of several names last */
    size_t symbol_count;
    struct unit_range *unit_ranges; /* in the order of the units */
    size_t unit_range_count;
    bool has_read_units, has_bad_unit;
    int error;
};

/* libdw's own codes for errors are not public. */
static void note_error(struct elf_file *file)
{
    if (!file->error)
        file->error = errno == ENOMEM ? -ENOMEM : -EBADMSG;
}

int elf_file_error(const struct elf_file *file)
{
    return file->error;
}

/* Of aliases, the plainest is the one that the programmer wrote: exp, not __exp_finite. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    int order = COMPARE(a->address, b->address);

    if (order == 0)
        order = COMPARE(a->size, b->size);
    if (order == 0)
        order = COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
    if (order == 0)
        order = COMPARE(strlen(b->name), strlen(a->name));
    if (order == 0)
        order = strcmp(b->name, a->name);
    return order;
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
        if (is_code && ARRAY_APPEND(file->symbols, file->symbol_count, symbol)) {
            file->error = -ENOMEM;
            break;
        }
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

/* Opening a FIFO or a device can block, or do something. */
static int open_regular_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -ESTALE;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return fd < 0 ? -ESTALE : fd;
}

static int open_module(struct elf_file *file, const char *path)
{
    static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
    GElf_Addr bias;

    file->session = dwfl_begin(&callbacks);
    if (!file->session)
        return -ENOMEM;
    int fd = open_regular_file(path);
    if (fd < 0)
        return fd;
    errno = 0;
    file->module = dwfl_report_elf(file->session, path, path, fd, 0, true);
    if (!file->module)
        close(fd);
    if (!file->module || dwfl_report_end(file->session, NULL, NULL) != 0 ||
        !dwfl_module_getelf(file->module, &bias))
        return errno == ENOMEM ? -ENOMEM : -ESTALE;
    return 0;
}

int elf_file_open(const char *path, uint64_t build_id, struct elf_file **opened)
{
    struct elf_file *file = calloc(1, sizeof(*file));

    *opened = NULL;
    if (!file)
        return -ENOMEM;
    int result = open_module(file, path);
    if (result == 0 && build_id_of(file->module) != build_id)
        result = -ESTALE;
    if (result) {
        elf_file_close(file);
        return result;
    }
    read_symbols(file);
    *opened = file;
    return 0;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    dwfl_end(file->session);
    free(file->symbols);
    free(file->unit_ranges);
    free(file);
}

static Elf_Scn *find_section(Elf *elf, const char *name)
{
    size_t names;

    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;

        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name) == 0)
            return section;
    }
    return NULL;
}

/* The stubs through which a file calls those of others have no symbols. */
static bool is_in_linkage_table(const struct elf_file *file, uint32_t address)
{
    static const char *const names[] = { ".plt", ".plt.sec", ".plt.got" };
    GElf_Addr bias;
    GElf_Shdr header;

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        Elf_Scn *section = find_section(dwfl_module_getelf(file->module, &bias), names[i]);

        if (section && gelf_getshdr(section, &header) && address - header.sh_addr < header.sh_size)
            return true;
    }
    return false;
}

/* NULL if no function holds the address. */
static const struct symbol *symbol_at(const struct elf_file *file, uint32_t address)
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
    return symbol && address - symbol->address < MAX(symbol->size, 1) ? symbol : NULL;
}

char *elf_file_function(struct elf_file *file, uint32_t address)
{
    const struct symbol *symbol = symbol_at(file, address);

    if (symbol)
        return demangle(symbol->name);
    return is_in_linkage_table(file, address) ? strdup("(calls through the PLT)") : NULL;
}

/* A file without debug information is no error. */
static void note_unreadable_units(struct elf_file *file, Elf *elf)
{
    Elf_Scn *units = find_section(elf, ".debug_info");

    if (!units || file->error)
        return;
    /* libdw passes over a section that it has no memory to decompress, and does not say so. */
    errno = 0;
    elf_compress(units, 0, 0);
    note_error(file);
}

static void add_unit_ranges(struct elf_file *file, Dwarf_Die *unit)
{
    struct unit_range range = { .unit = *unit };
    Dwarf_Addr base;

    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(unit, next, &base, &range.start, &range.end)) > 0;) {
        if (ARRAY_APPEND(file->unit_ranges, file->unit_range_count, range)) {
            file->error = -ENOMEM;
            return;
        }
    }
}

/* Clang writes no index of addresses, so the units are asked one by one. */
static void read_units(struct elf_file *file, Dwarf *dwarf)
{
    Dwarf_CU *cu = NULL;
    Dwarf_Die unit;
    int end;

    while ((end = dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL)) == 0) {
        add_unit_ranges(file, &unit);
        file->has_bad_unit |= dwarf_tag(&unit) == DW_TAG_invalid;
    }
    file->has_bad_unit |= end < 0;
    file->has_read_units = true;
}

/* Returns 0 or -ENOENT. */
static int find_unit(struct elf_file *file, Dwarf_Addr address, Dwarf_Die *unit)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(file->module, &bias);

    if (!dwarf) {
        note_unreadable_units(file, dwfl_module_getelf(file->module, &bias));
        return -ENOENT;
    }
    errno = 0;
    if (!file->has_read_units)
        read_units(file, dwarf);
    for (size_t i = 0; i < file->unit_range_count; i++) {
        if (file->unit_ranges[i].start <= address && address < file->unit_ranges[i].end) {
            *unit = file->unit_ranges[i].unit;
            return 0;
        }
    }
    if (file->has_bad_unit)
        note_unreadable_units(file, dwarf_getelf(dwarf));
    return -ENOENT;
}

/* The innermost ones that hold an address. */
struct scopes {
    Dwarf_Die function, inlined;
    Dwarf_Die own_call; /* the innermost inlined call that is not in a system header */
    bool has_function, has_inlined, has_own_call;
    bool is_innermost; /* so the search is over */
    bool met_error;
};

static bool may_hold_code(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module;
}

/* NULL if it is not known. */
static const char *call_file_of(Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Files *files;
    Dwarf_Die unit;

    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &index) != 0 ||
        !dwarf_diecu(inlined, &unit, NULL, NULL) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

static void note_inlined(struct scopes *scopes, Dwarf_Die *inlined)
{
    const char *path = call_file_of(inlined);

    scopes->inlined = *inlined;
    scopes->has_inlined = true;
    if (path && !path_is_system_header(path)) {
        scopes->own_call = *inlined;
        scopes->has_own_call = true;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static void find_scopes(Dwarf_Die *parent, Dwarf_Addr address, bool enters_every_function,
                        int depth, struct scopes *scopes)
{
    Dwarf_Die child;

    if (depth == SCOPE_DEPTH_MAX)
        return;
    int end = dwarf_child(parent, &child);
    for (; end == 0; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);

        if (!may_hold_code(tag))
            continue;
        bool holds = dwarf_haspc(&child, address) == 1;
        if (!holds && tag == DW_TAG_subprogram && !enters_every_function)
            continue;
        if (holds && tag == DW_TAG_subprogram)
            *scopes = (struct scopes){ .function = child, .has_function = true };
        if (holds && tag == DW_TAG_inlined_subroutine)
            note_inlined(scopes, &child);
        find_scopes(&child, address, enters_every_function, depth + 1, scopes);
        scopes->is_innermost |= holds;
        if (scopes->is_innermost)
            return;
    }
    scopes->met_error |= end < 0;
}

static struct scopes scopes_at(struct elf_file *file, uint32_t address)
{
    struct scopes scopes = { 0 };
    Dwarf_Die unit;

    if (find_unit(file, address, &unit))
        return scopes;
    find_scopes(&unit, address, false, 0, &scopes);
    /* The body of an OpenMP construct is described inside a function that does not hold its code.
     */
    if (!scopes.is_innermost)
        find_scopes(&unit, address, true, 0, &scopes);
    if (scopes.met_error)
        note_error(file);
    return scopes;
}

/* A relative path starts at the folder in which its unit was compiled. */
static char *format_line(Dwarf_Die *unit, const char *path, unsigned number)
{
    Dwarf_Attribute attribute;
    const char *folder =
        *path == '/' ? NULL : dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

    if (folder && *folder == '/')
        return text_format("%s/%s:%u", folder, path, number);
    return text_format("%s:%u", path, number);
}

static char *line_of_own_call(struct elf_file *file, Dwarf_Die *unit, uint32_t address)
{
    struct scopes scopes = scopes_at(file, address);
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    if (!scopes.has_own_call ||
        dwarf_formudata(dwarf_attr(&scopes.own_call, DW_AT_call_line, &attribute), &number) != 0)
        return NULL;
    return format_line(unit, call_file_of(&scopes.own_call), (unsigned)number);
}

char *elf_file_line(struct elf_file *file, uint32_t address)
{
    Dwarf_Die unit;
    Dwarf_Lines *lines;
    size_t line_count;
    int number = 0;

    if (find_unit(file, address, &unit))
        return NULL;
    if (dwarf_getsrclines(&unit, &lines, &line_count) != 0) {
        if (dwarf_hasattr(&unit, DW_AT_stmt_list))
            note_error(file);
        return NULL;
    }
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
    const char *path = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    if (!path || dwarf_lineno(line, &number) != 0 || number <= 0)
        return NULL;
    char *own_line = path_is_system_header(path) ? line_of_own_call(file, &unit, address) : NULL;
    return own_line ? own_line : format_line(&unit, path, (unsigned)number);
}

/* The last line before the address, in its function, that is the user's. The table is by address.
 */
static char *last_own_line(struct elf_file *file, uint32_t address)
{
    const struct symbol *function = symbol_at(file, address);
    Dwarf_Line *last = NULL;
    Dwarf_Lines *lines;
    Dwarf_Addr at = 0;
    Dwarf_Die unit;
    size_t count;
    int number;

    if (!function || find_unit(file, address, &unit) || dwarf_getsrclines(&unit, &lines, &count))
        return NULL;
    for (size_t i = 0; i < count && at <= address; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);

        if (dwarf_lineaddr(line, &at) != 0 || at <= function->address || at > address)
            continue;
        const char *path = dwarf_linesrc(line, NULL, NULL);
        if (path && !path_is_system_header(path))
            last = line;
    }
    if (!last || dwarf_lineno(last, &number) != 0 || number <= 0)
        return NULL;
    return format_line(&unit, dwarf_linesrc(last, NULL, NULL), (unsigned)number);
}

char *elf_file_loop_line(struct elf_file *file, uint32_t address)
{
    char *line = elf_file_line(file, address);
    char *own_line = line && path_is_framework_header(line) ? last_own_line(file, address) : NULL;

    if (!own_line)
        return line;
    free(line);
    return own_line;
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
        dwarf_formstring(dwarf_attr_integrate(&scopes.inlined, DW_AT_linkage_name, &attribute));
    if (!name)
        name = dwarf_diename(&scopes.inlined);
    return name ? demangle(name) : NULL;
}

char *elf_file_call_line(struct elf_file *file, uint32_t address)
{
    Dwarf_Die unit;

    return find_unit(file, address, &unit) == 0 ? line_of_own_call(file, &unit, address) : NULL;
}
