/* Writes the code that counts a path through a fragment. */
#include "preload/engine/x86_64/writer.h"

/* A path that has cost only overhead is not worth a counter. */
bool writer_has_cost(struct writer *writer)
{
    return writer_state(writer).pending != NO_CHARGE;
}

static uint64_t *write_card(struct writer *writer)
{
    struct counters *counters = &writer->engine->counters;

    writer_add_overhead(writer, OVERHEAD_COUNT_PS);
    writer->path.has_grown = true;
    uint32_t counter = counters_add(counters, writer_state(writer).pending);
    if (counters->has_cards)
        x86_store_byte(writer->code, &counters->cards[counter / COUNTERS_PER_CARD], 1);
    return &counters->values[counter];
}

void write_count_through_rcx(struct writer *writer)
{
    uint64_t *value = write_card(writer);

    x86_load(writer->code, RCX, value);
    x86_add_constant(writer->code, RCX, RCX, 1);
    x86_store(writer->code, value, RCX);
}

void write_count(struct writer *writer, uintptr_t next_pc)
{
    writer_move_to(writer, next_pc);
    if (writer_has_cost(writer)) {
        if (writer->is_hot &&
            flags_are_dead_at(next_pc, writer->module.start, writer->module.end)) {
            x86_increment_changing_flags(writer->code, write_card(writer));
        } else {
            writer_borrow(writer, RCX);
            write_count_through_rcx(writer);
        }
        writer->path = (struct path){ .code_site = writer->path.code_site };
        writer_mark(writer);
    }
    writer_give_back(writer, ALL_REGISTERS);
}
