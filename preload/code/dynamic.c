#include "preload/code/dynamic.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>

#include "common/base/text.h"

/* The loader has made these entries absolute on most machines, but not in the vDSO. */
static const void *pointer_in(const ElfW(Dyn) * entry, uintptr_t bias)
{
    return (const void *)(entry->d_un.d_ptr < bias ? bias + entry->d_un.d_ptr : entry->d_un.d_ptr);
}

/* The words at the start of a GNU hash table. */
enum { BUCKET_COUNT, FIRST_HASHED, FILTER_WORDS, HEADER_WORDS = 4 };

static const uint32_t *buckets_of(const uint32_t *table)
{
    return (const uint32_t *)((const ElfW(Addr) *)(table + HEADER_WORDS) + table[FILTER_WORDS]);
}

/* The last symbol ends the chain of the highest bucket. */
static size_t count_by_gnu_hash(const uint32_t *table)
{
    const uint32_t *buckets = buckets_of(table);
    const uint32_t *chains = buckets + table[BUCKET_COUNT];
    uint32_t last = 0;

    for (uint32_t i = 0; i < table[BUCKET_COUNT]; i++)
        last = MAX(last, buckets[i]);
    if (last < table[FIRST_HASHED])
        return table[FIRST_HASHED];
    while (!(chains[last - table[FIRST_HASHED]] & 1))
        last++;
    return last + 1;
}

static void read_entries(const ElfW(Dyn) * entry, struct dynamic_tables *tables)
{
    enum { SLOTS_OF_RESOLVER = 3 };
    size_t relative_count = 0;

    for (; entry->d_tag != DT_NULL; entry++) {
        const void *pointer = pointer_in(entry, tables->bias);

        if (entry->d_tag == DT_SYMTAB)
            tables->symbols = pointer;
        else if (entry->d_tag == DT_STRTAB)
            tables->names = pointer;
        else if (entry->d_tag == DT_GNU_HASH)
            tables->gnu_hash = pointer;
        else if (entry->d_tag == DT_HASH)
            tables->hash = pointer;
        else if (entry->d_tag == DT_JMPREL)
            tables->of_calls.items = pointer;
        else if (entry->d_tag == DT_PLTRELSZ)
            tables->of_calls.count = entry->d_un.d_val / sizeof(ElfW(Rela));
        else if (entry->d_tag == DT_PLTGOT)
            tables->call_slots.start = (uintptr_t)pointer + SLOTS_OF_RESOLVER * sizeof(void *);
        else if (entry->d_tag == DT_RELA)
            tables->of_data.items = pointer;
        else if (entry->d_tag == DT_RELASZ)
            tables->of_data.count = entry->d_un.d_val / sizeof(ElfW(Rela));
        else if (entry->d_tag == DT_RELACOUNT)
            relative_count = entry->d_un.d_val;
    }
    tables->call_slots.size = tables->of_calls.count * sizeof(void *);
    if (relative_count && relative_count <= tables->of_data.count) {
        tables->of_data.items += relative_count;
        tables->of_data.count -= relative_count;
    }
}

struct dynamic_tables dynamic_tables_of(uintptr_t bias, const ElfW(Phdr) * segments, size_t count)
{
    struct dynamic_tables tables = { .bias = bias,
                                     .is_executable = (uintptr_t)segments == getauxval(AT_PHDR) };

    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type == PT_DYNAMIC)
            read_entries((const ElfW(Dyn) *)(bias + segments[i].p_vaddr), &tables);
        if (segments[i].p_type == PT_GNU_RELRO)
            tables.relocated_constants =
                (struct address_range){ bias + segments[i].p_vaddr, segments[i].p_memsz };
    }
    return tables.symbols && tables.names ? tables : (struct dynamic_tables){ 0 };
}

size_t dynamic_symbol_count(const struct dynamic_tables *tables)
{
    enum { CHAIN_COUNT = 1 };

    if (tables->hash)
        return tables->hash[CHAIN_COUNT];
    return tables->gnu_hash ? count_by_gnu_hash(tables->gnu_hash) : 0;
}

bool starts_with_any(const char *name, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(name, *prefixes))
        prefixes++;
    return *prefixes;
}

static const ElfW(Rela) * find_relocation(const struct dynamic_tables *tables,
                                          struct relocations relocations,
                                          const char *const *prefixes)
{
    for (size_t i = 0; i < relocations.count; i++) {
        const ElfW(Sym) *symbol = dynamic_symbol_of(tables, &relocations.items[i]);

        if (symbol->st_shndx == SHN_UNDEF &&
            starts_with_any(tables->names + symbol->st_name, prefixes))
            return &relocations.items[i];
    }
    return NULL;
}

uintptr_t dynamic_import_slot(const struct dynamic_tables *tables, const char *const *prefixes)
{
    const ElfW(Rela) *found = find_relocation(tables, tables->of_calls, prefixes);

    if (!found)
        found = find_relocation(tables, tables->of_data, prefixes);
    return found ? tables->bias + found->r_offset : 0;
}

bool dynamic_is_loaders_slot(const struct dynamic_tables *tables, uintptr_t address)
{
    return address - tables->call_slots.start < tables->call_slots.size ||
           address - tables->relocated_constants.start < tables->relocated_constants.size;
}

bool dynamic_defines(const struct dynamic_tables *tables, const char *const *prefixes)
{
    for (size_t i = 1, count = dynamic_symbol_count(tables); i < count; i++) {
        const ElfW(Sym) *symbol = &tables->symbols[i];

        if (symbol->st_shndx != SHN_UNDEF &&
            starts_with_any(tables->names + symbol->st_name, prefixes))
            return true;
    }
    return false;
}

static bool any_names(const struct dynamic_tables *tables, struct relocations relocations,
                      const char *name)
{
    for (size_t i = 0; i < relocations.count; i++) {
        const ElfW(Sym) *symbol = dynamic_symbol_of(tables, &relocations.items[i]);

        if (strcmp(tables->names + symbol->st_name, name) == 0)
            return true;
    }
    return false;
}

bool dynamic_binds(const struct dynamic_tables *tables, const char *name)
{
    return any_names(tables, tables->of_calls, name) || any_names(tables, tables->of_data, name);
}

uintptr_t dynamic_address_of(const struct dynamic_tables *tables, const char *name)
{
    const uint32_t *table = tables->gnu_hash;
    uint32_t hash = 5381;

    if (!table || table[BUCKET_COUNT] == 0)
        return 0;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *buckets = buckets_of(table), *chains = buckets + table[BUCKET_COUNT];
    for (uint32_t index = buckets[hash % table[BUCKET_COUNT]]; index; index++) {
        const ElfW(Sym) *symbol = &tables->symbols[index];

        if (symbol->st_shndx != SHN_UNDEF && strcmp(tables->names + symbol->st_name, name) == 0)
            return tables->bias + symbol->st_value;
        if (chains[index - table[FIRST_HASHED]] & 1)
            break;
    }
    return 0;
}
