/* A part of an executable or library, as objdump reads it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct disassembled {
    uint32_t address;
    char *text; /* with spaces for its tabs */
    char *line; /* file:line, or NULL; for code from a system header, that of the user's call */
};

/* By address. Zeroed when empty. */
struct disassembly {
    struct disassembled *items;
    size_t count;
};

enum disassembly_form {
    DISASSEMBLY_TO_READ, /* in the syntax that findings quote, and without lines */
    /* One function of x86-64, in Intel's syntax, which has the size of each access. */
    DISASSEMBLY_TO_COUNT
};

/* What objdump cannot read gives no instructions. Returns 0, -ENOMEM, or the -errno with which
 * objdump failed to start. Either way the caller clears it. */
int disassemble(const char *path, uint32_t first_address, uint64_t end_address,
                enum disassembly_form form, struct disassembly *disassembly);

void disassembly_clear(struct disassembly *disassembly);
