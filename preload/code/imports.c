#include "preload/code/imports.h"

#include <link.h>
#include <strings.h>

#include "common/base/array.h"
#include "common/base/library.h"
#include "common/base/text.h"
#include "preload/base/guest.h"
#include "preload/code/dynamic.h"

/* A call through a slot past these still works, and counts its own 16 bytes. */
enum { HOOK_SLOTS_MAX = 256 };

/* They belong to objects that were loaded at the start, which are never unloaded. */
static const uintptr_t *hook_slots[HOOK_SLOTS_MAX];
static size_t hook_slot_count;
static bool uses_region_hooks, uses_papi_counters;
static struct dynamic_tables program; /* the loader lists it first */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker names these. */
extern const char __start_carm_region_hooks[] __attribute__((visibility("hidden")));
extern const char __stop_carm_region_hooks[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

struct importing_object {
    struct dynamic_tables tables;
    uintptr_t read_only_start, read_only_end; /* once it is relocated */
};

bool imports_is_region_hook(uintptr_t address)
{
    return address >= (uintptr_t)__start_carm_region_hooks &&
           address < (uintptr_t)__stop_carm_region_hooks;
}

bool imports_may_be_region_hook(const char *name)
{
    return text_starts_with(name, "carm_region_") || text_starts_with(name, "PAPI_hl_") ||
           strncasecmp(name, "papif_hl_", 9) == 0 || text_starts_with(name, "likwid_marker");
}

/* Of C's or Fortran's; 0 for any other name. */
static size_t papi_prefix_length(const char *name)
{
    if (strncasecmp(name, "papi_", 5) == 0)
        return 5;
    return strncasecmp(name, "papif_", 6) == 0 ? 6 : 0;
}

/* The rate functions start sets of their own. */
static bool starts_papi_counters(const char *name)
{
    static const char *const functions[] = { "start", "flops_rate", "flips_rate", "ipc", "epc" };
    size_t prefix = papi_prefix_length(name);

    for (size_t i = 0; prefix && i < ARRAY_LENGTH(functions); i++) {
        if (strncasecmp(name + prefix, functions[i], strlen(functions[i])) == 0)
            return true;
    }
    return false;
}

static void scan_relocations(const struct importing_object *importer, bool of_calls)
{
    const struct dynamic_tables *tables = &importer->tables;
    struct relocations relocations = of_calls ? tables->of_calls : tables->of_data;

    for (size_t i = 0; i < relocations.count; i++) {
        const ElfW(Rela) *relocation = &relocations.items[i];
        const ElfW(Sym) *symbol = dynamic_symbol_of(tables, relocation);
        const char *name = tables->names + symbol->st_name;
        uintptr_t slot = tables->bias + relocation->r_offset;

        /* libpapi refers to the functions that it defines, which annotates nothing. */
        if (symbol->st_shndx != SHN_UNDEF)
            continue;
        uses_papi_counters |= starts_papi_counters(name);
        if (!imports_may_be_region_hook(name))
            continue;
        uses_region_hooks = true;
        void *hook = library_symbol(RTLD_DEFAULT, name);
        if (of_calls && imports_is_region_hook((uintptr_t)hook) &&
            (slot < importer->read_only_start || slot >= importer->read_only_end))
            *(void **)slot = hook;
        /* Any other relocation fills a function pointer, which the program may change. */
        if (hook_slot_count < HOOK_SLOTS_MAX &&
            (of_calls || ELF64_R_TYPE(relocation->r_info) == ARCH_SLOT_RELOCATION))
            hook_slots[hook_slot_count++] = (const uintptr_t *)slot;
    }
}

static int scan_object(struct dl_phdr_info *info, UNUSED size_t size, UNUSED void *context)
{
    struct importing_object importer = { .tables = dynamic_tables_of(
                                             info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum) };

    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_GNU_RELRO) {
            importer.read_only_start = info->dlpi_addr + segment->p_vaddr;
            importer.read_only_end = importer.read_only_start + segment->p_memsz;
        }
    }
    if (!program.symbols)
        program = importer.tables;
    scan_relocations(&importer, false);
    scan_relocations(&importer, true);
    return 0;
}

void imports_bind_region_hooks(void)
{
    dl_iterate_phdr(scan_object, NULL);
}

bool imports_use_region_hooks(void)
{
    return uses_region_hooks;
}

uintptr_t imports_hook_in_slot(uintptr_t slot)
{
    for (size_t i = 0; i < hook_slot_count; i++) {
        if ((uintptr_t)hook_slots[i] == slot && imports_is_region_hook(*hook_slots[i]))
            return *hook_slots[i];
    }
    return 0;
}

bool imports_use_papi_counters(void)
{
    return uses_papi_counters;
}

bool imports_of_program_include(const char *const *prefixes)
{
    return dynamic_import_slot(&program, prefixes) != 0;
}
