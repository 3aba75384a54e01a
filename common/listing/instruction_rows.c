#include "common/listing/instruction_rows.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/array.h"
#include "common/listing/disassembly.h"

enum { CONTEXT_BYTES = 40, INSTRUCTION_BYTES_MAX = 15 };

static int add_row(const struct listed_code *code, struct disassembled *instruction,
                   struct listing_row row, struct listing_part *part)
{
    char loop[16];

    snprintf(loop, sizeof(loop), "0x%" PRIx32, instruction->address);
    row.loop = listed_code_find_loop(code, loop);
    row.number = instruction->address;
    row.text = instruction->text;
    instruction->text = NULL;
    return listing_part_append(part, row);
}

static int add_rows_near_spots(const struct listed_code *code, struct disassembly *disassembly,
                               struct listing_part *part)
{
    const struct hot_spot *first = code->spots.items, *next = first,
                          *end = first + code->spots.count;
    bool has_skipped = false;

    for (size_t i = 0; i < disassembly->count; i++) {
        uint64_t address = disassembly->items[i].address;
        uint64_t end_address = i + 1 < disassembly->count ? disassembly->items[i + 1].address
                                                          : address + INSTRUCTION_BYTES_MAX;
        struct listing_row row = { .follows_gap = has_skipped && part->row_count > 0 };

        /* The address of a call is one inside its instruction. */
        for (; next < end && next->address < end_address; next++) {
            row.share += next->share;
            row.line = *next->line ? next->line : NULL;
        }
        has_skipped = !(next > first && address <= next[-1].address + CONTEXT_BYTES) &&
                      !(next < end && address + CONTEXT_BYTES >= next->address);
        if (!has_skipped && add_row(code, &disassembly->items[i], row, part))
            return -ENOMEM;
    }
    return 0;
}

int instruction_rows_make(const struct listed_code *code, struct listing_part *part)
{
    const struct hot_spots *spots = &code->spots;
    uint64_t end_address =
        (uint64_t)spots->items[spots->count - 1].address + CONTEXT_BYTES + INSTRUCTION_BYTES_MAX;
    struct disassembly disassembly;

    *part = (struct listing_part){ .path = strdup(spots->path), .has_instructions = true };
    if (!part->path)
        return -ENOMEM;
    part->error = disassemble(spots->path, spots->first_instruction, end_address,
                              DISASSEMBLY_TO_READ, &disassembly);
    int result = part->error == -ENOMEM ? -ENOMEM : add_rows_near_spots(code, &disassembly, part);
    disassembly_clear(&disassembly);
    return result;
}
