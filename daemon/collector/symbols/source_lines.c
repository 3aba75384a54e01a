/* The functions of elf_file.h that read debug information. */
#include <dwarf.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/measurement/site.h"
#include "daemon/collector/symbols/demangle.h"
#include "daemon/collector/symbols/elf_contents.h"

enum { SCOPE_DEPTH_MAX = 256 };

/* libdw's own codes for errors are not public. */
static void note_error(struct elf_file *file)
{
    if (!file->error)
        file->error = errno == ENOMEM ? -ENOMEM : -EBADMSG;
}

/* A file without debug information is no error. */
static void note_unreadable_units(struct elf_file *file, Elf *elf)
{
    Elf_Scn *units = elf_find_section(elf, ".debug_info");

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
    const struct symbol *function = elf_file_symbol_at(file, address);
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
