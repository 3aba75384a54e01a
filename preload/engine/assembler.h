/* Where an engine writes its code. */
#pragma once

#include <stdint.h>

/* Code is written through one mapping and runs from another, so no page is both writable and
 * executable. */
struct assembler {
    uint8_t *writable;
    const uint8_t *executable;
    uint32_t offset; /* of the next instruction */
};

/* Points the jump at `site` to the target. Each CPU's engine defines it. */
void assembler_link(struct assembler *code, uint32_t site, uint32_t target_offset);
