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

/* Points a jump to the target. `jump` is the offset that was returned when it was written. Each
 * CPU's engine defines it. */
void assembler_link(struct assembler *code, uint32_t jump, uint32_t target_offset);
