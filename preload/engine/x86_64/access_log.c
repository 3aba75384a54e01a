#include "preload/engine/x86_64/access_log.h"

#include <errno.h>
#include <sys/param.h>

#include "preload/base/memory.h"
#include "preload/engine/cache_model.h"

enum {
    LOG_ENTRIES = 1 << 14,
    OVERRUN_ENTRIES = 1 << 13, /* a fragment checks for room only at its entry */
    END_ALIGNMENT = 1 << 24,
};

#define REPEAT_BYTES_MAX (UINT64_C(1) << 34)

_Static_assert(TRACE_STEPS_MAX * 16 < OVERRUN_ENTRIES, "a fragment of gathers fits");

struct access_log {
    struct thread_caches caches;
    uint64_t entries[LOG_ENTRIES + OVERRUN_ENTRIES];
};

int access_log_open(struct engine *engine)
{
    const size_t end_offset = offsetof(struct access_log, entries[LOG_ENTRIES]);
    const size_t size = END_ALIGNMENT + sizeof(struct access_log);

    if (!simulation_is_on())
        return 0;
    char *space = memory_reserve(NULL, size);
    if (!space)
        return -ENOMEM;
    memory_keep_from_children(space, size);
    engine->log = (void *)(roundup((uintptr_t)space + end_offset, END_ALIGNMENT) - end_offset);
    engine->log_cursor = engine->log->entries;
    return 0;
}

static void add_misses(struct reading *reading, unsigned levels)
{
    for (unsigned level = 0; level < levels; level++)
        reading->events[FIRST_MISS_EVENT + level] += 1 << SAMPLING_SHIFT;
}

static void simulate(struct engine *engine, uint32_t hash, site_id code_site)
{
    unsigned levels = thread_caches_access(&engine->log->caches, hash);

    if (!levels)
        return;
    add_misses(&engine->counters.totals, levels);
    struct ledger_row *row = rows_at_site(engine->counters.rows, code_site);
    if (!row)
        return;
    ledger_entry_begin_change(&row->entry);
    add_misses(&row->totals, levels);
    ledger_entry_end_change(&row->entry);
}

/* Without a branch, which would be mispredicted for each entry that is kept. */
static size_t keep_followed(uint64_t *entries, size_t count)
{
    size_t kept = 0;

#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint64_t entry = entries[i];

        entries[kept] = entry;
        kept += line_hash(entry) < FOLLOWED_HASHES;
    }
    return kept;
}

void access_log_simulate(struct engine *engine)
{
    if (!engine->log)
        return;
    uint64_t *entries = engine->log->entries;
    size_t count = keep_followed(entries, (size_t)(engine->log_cursor - entries));

    engine->log_cursor = entries;
    thread_caches_locate(&engine->log->caches);
    for (size_t i = 0; i < count; i++)
        simulate(engine, line_hash(entries[i]), (site_id)(entries[i] >> 8 * LOG_SITE_OFFSET));
}

static void simulate_if_followed(struct engine *engine, uint64_t address, site_id code_site)
{
    if (line_hash(address) < FOLLOWED_HASHES)
        simulate(engine, line_hash(address), code_site);
}

/* A search or comparison may stop anywhere, so only copies and fills are simulated. */
void access_log_simulate_repeat(struct engine *engine, const struct state_map *request)
{
    enum { COPY = 0xa4, FILL = 0xaa }; /* opcodes, but for the bit of the size */
    struct instruction instruction;

    access_log_simulate(engine);
    decode_flow(engine->target, UINTPTR_MAX, &instruction);
    unsigned kind = instruction.decoded.opcode & ~1U;
    uint64_t size = engine->registers[RCX] * (instruction.decoded.operand_width / 8);
    if ((kind != COPY && kind != FILL) || size > REPEAT_BYTES_MAX)
        return;
    for (uint64_t offset = 0; offset < size; offset += 1 << LINE_SHIFT) {
        if (kind == COPY)
            simulate_if_followed(engine, engine->registers[RSI] + offset, request->code_site);
        simulate_if_followed(engine, engine->registers[RDI] + offset, request->code_site);
    }
}
