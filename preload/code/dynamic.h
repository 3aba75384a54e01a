/* The dynamic symbols and relocations of an ELF object that the loader has mapped. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Zeroed for an object that has none. */
struct dynamic_tables {
    uintptr_t bias; /* added to one of the file's addresses, gives the process's */
    const ElfW(Sym) * symbols;
    const uint32_t *gnu_hash, *hash;
    const char *names;
    /* Those that name a symbol. */
    struct relocations {
        const ElfW(Rela) * items;
        size_t count;
    } of_calls, of_data;
    /* What only the loader is meant to write: the slots of calls, and what it makes read-only. */
    struct address_range {
        uintptr_t start;
        size_t size;
    } call_slots, relocated_constants;
    bool is_executable; /* and not a library */
};

struct dynamic_tables dynamic_tables_of(uintptr_t bias, const ElfW(Phdr) * segments, size_t count);

static inline const ElfW(Sym) *
    dynamic_symbol_of(const struct dynamic_tables *tables, const ElfW(Rela) * relocation)
{
    return &tables->symbols[ELF64_R_SYM(relocation->r_info)];
}

size_t dynamic_symbol_count(const struct dynamic_tables *tables);

/* In these three, `prefixes` is NULL-terminated. */
bool starts_with_any(const char *name, const char *const *prefixes);

/* Whether the object defines a symbol that starts with one of them. */
bool dynamic_defines(const struct dynamic_tables *tables, const char *const *prefixes);

/* The address of the first slot through which it imports such a symbol, or 0. */
uintptr_t dynamic_import_slot(const struct dynamic_tables *tables, const char *const *prefixes);

bool dynamic_is_loaders_slot(const struct dynamic_tables *tables, uintptr_t address);

/* Whether the loader fills a slot of it with that symbol, wherever that is defined. */
bool dynamic_binds(const struct dynamic_tables *tables, const char *name);

/* Where it defines that symbol; 0 if it does not, or has no GNU hash table. */
uintptr_t dynamic_address_of(const struct dynamic_tables *tables, const char *name);
