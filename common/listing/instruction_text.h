/* What one x86-64 instruction does, read from objdump's text in Intel's syntax. This only shares
 * out what the engine has counted, so it need not know every instruction. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct instruction_facts {
    unsigned flops, bytes;
    bool ends_block, never_falls_through, is_computed_jump;
    uint32_t target; /* of a direct jump; else 0 */
};

struct instruction_facts instruction_text_read(const char *text);
