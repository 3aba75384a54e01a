/* What elf_file.c and source_lines.c share. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>

#include "daemon/collector/symbols/elf_file.h"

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

/* NULL if it has none of that name, with contents. */
Elf_Scn *elf_find_section(Elf *elf, const char *name);

/* NULL if no function holds the address. */
const struct symbol *elf_file_symbol_at(const struct elf_file *file, uint32_t address);
