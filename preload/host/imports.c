#include "preload/host/imports.h"

#include <link.h>
#include <strings.h>

#include "common/base/array.h"
#include "common/base/library.h"
#include "common/base/text.h"
#include "preload/hooks/hooks.h"

/* A call through a slot past these still works, and counts its own 16 bytes. */
enum { HOOK_SLOTS_MAX = 256 };

/* They belong to objects that were loaded at the start, which are never unloaded. */
static const uintptr_t *hook_slots[HOOK_SLOTS_MAX];
static size_t hook_slot_count;
static bool uses_papi_counters;

struct object {
    ElfW(Addr) base;
    ElfW(Addr) read_only_start, read_only_end; /* once it is relocated */
    ElfW(Xword) dynamic[DT_NUM];
    ElfW(Xword) relative_count; /* of relocations that name no symbol, and come first */
};

/* The loader has made these entries absolute on most machines, but not in the vDSO. */
static const void *dynamic_pointer(const struct object *object, int tag)
{
    ElfW(Addr) address = object->dynamic[tag];

    return (const void *)(address < object->base ? object->base + address : address);
}

static bool may_be_region_hook(const char *name)
{
    return text_starts_with(name, "carm_region_") || text_starts_with(name, "PAPI_hl_") ||
           strncasecmp(name, "papif_hl_", 9) == 0;
}

/* The rate functions start sets of their own. */
static bool starts_papi_counters(const char *name)
{
    static const char *const functions[] = { "start", "flops_rate", "flips_rate", "ipc", "epc" };
    size_t prefix = strncasecmp(name, "papi_", 5) == 0    ? 5
                    : strncasecmp(name, "papif_", 6) == 0 ? 6
                                                          : 0;

    for (size_t i = 0; prefix && i < ARRAY_LENGTH(functions); i++) {
        if (strncasecmp(name + prefix, functions[i], strlen(functions[i])) == 0)
            return true;
    }
    return false;
}

/* Any other relocation fills a function pointer, which the program may change. */
static bool is_linker_slot(const ElfW(Rela) * relocation, int table_tag)
{
    ElfW(Xword) type = ELF64_R_TYPE(relocation->r_info);

    return table_tag == DT_JMPREL || type == R_X86_64_GLOB_DAT || type == R_AARCH64_GLOB_DAT;
}

static bool scan_relocations(const struct object *object, int table_tag, int size_tag, size_t first)
{
    const ElfW(Rela) *relocations = dynamic_pointer(object, table_tag);
    const ElfW(Sym) *symbols = dynamic_pointer(object, DT_SYMTAB);
    const char *names = dynamic_pointer(object, DT_STRTAB);
    bool found = false;

    for (size_t i = first; i < object->dynamic[size_tag] / sizeof(*relocations); i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        ElfW(Addr) slot = object->base + relocations[i].r_offset;

        /* libpapi refers to the functions that it defines, which annotates nothing. */
        if (symbol->st_shndx != SHN_UNDEF)
            continue;
        uses_papi_counters |= starts_papi_counters(names + symbol->st_name);
        if (!may_be_region_hook(names + symbol->st_name))
            continue;
        found = true;
        void *hook = library_symbol(RTLD_DEFAULT, names + symbol->st_name);
        if (table_tag == DT_JMPREL && is_region_hook((uintptr_t)hook) &&
            (slot < object->read_only_start || slot >= object->read_only_end))
            *(void **)slot = hook;
        if (hook_slot_count < HOOK_SLOTS_MAX && is_linker_slot(&relocations[i], table_tag))
            hook_slots[hook_slot_count++] = (const uintptr_t *)slot;
    }
    return found;
}

static int scan_object(struct dl_phdr_info *info, size_t size, void *found)
{
    struct object object = { .base = info->dlpi_addr };
    const ElfW(Dyn) *entry = NULL;

    (void)size;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_DYNAMIC)
            entry = (const ElfW(Dyn) *)(object.base + segment->p_vaddr);
        if (segment->p_type == PT_GNU_RELRO) {
            object.read_only_start = object.base + segment->p_vaddr;
            object.read_only_end = object.read_only_start + segment->p_memsz;
        }
    }
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
            object.dynamic[entry->d_tag] = entry->d_un.d_val;
        if (entry->d_tag == DT_RELACOUNT)
            object.relative_count = entry->d_un.d_val;
    }
    *(bool *)found |= scan_relocations(&object, DT_RELA, DT_RELASZ, object.relative_count);
    if (object.dynamic[DT_PLTREL] == DT_RELA)
        *(bool *)found |= scan_relocations(&object, DT_JMPREL, DT_PLTRELSZ, 0);
    return 0;
}

bool imports_bind_region_hooks(void)
{
    bool found = false;

    dl_iterate_phdr(scan_object, &found);
    return found;
}

uintptr_t imports_hook_in_slot(uintptr_t slot)
{
    for (size_t i = 0; i < hook_slot_count; i++) {
        if ((uintptr_t)hook_slots[i] == slot && is_region_hook(*hook_slots[i]))
            return *hook_slots[i];
    }
    return 0;
}

bool imports_use_papi_counters(void)
{
    return uses_papi_counters;
}
