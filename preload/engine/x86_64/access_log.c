#include "preload/engine/x86_64/access_log.h"

#include <errno.h>
#include <sys/param.h>

#include "preload/base/memory.h"
#include "preload/engine/cache_model.h"

enum { END_ALIGNMENT = 1 << 24 };

#define REPEAT_BYTES_MAX (UINT64_C(1) << 34)

_Static_assert(TRACE_STEPS_MAX * 17 < LOG_OVERRUN_WORDS, "a fragment of gathers fits");

struct access_log {
    struct thread_caches caches;
    uint64_t entries[LOG_WORDS + LOG_OVERRUN_WORDS];
};

void *log_reserve(size_t size, size_t end_offset)
{
    char *space = memory_reserve(NULL, END_ALIGNMENT + size);

    if (!space)
        return NULL;
    memory_keep_from_children(space, END_ALIGNMENT + size);
    return (void *)(roundup((uintptr_t)space + end_offset, END_ALIGNMENT) - end_offset);
}

int access_log_open(struct engine *engine)
{
    if (!simulation_is_on())
        return 0;
    engine->log =
        log_reserve(sizeof(struct access_log), offsetof(struct access_log, entries[LOG_WORDS]));
    if (!engine->log)
        return -ENOMEM;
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

void access_log_simulate(struct engine *engine)
{
    if (!engine->log)
        return;
    uint64_t *entries = engine->log->entries;
    size_t count = keep_followed_lines(entries, (size_t)(engine->log_cursor - entries));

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

struct string_access string_access_at(const struct engine *engine, const struct state_map *request)
{
    enum { COPY = 0xa4, FILL = 0xaa }; /* opcodes, but for the bit of the size */
    struct decoded_instruction instruction;

    decode(engine->target, UINTPTR_MAX, &instruction);
    unsigned kind = instruction.decoded.opcode & ~1U;
    uint64_t size = engine->registers[RCX] * (instruction.decoded.operand_width / 8);
    return (struct string_access){
        .site = request->code_site,
        .source = kind == COPY ? engine->registers[RSI] : 0,
        .destination = engine->registers[RDI],
        .size = (kind == COPY || kind == FILL) && size <= REPEAT_BYTES_MAX ? size : 0,
    };
}

void access_log_simulate_string(struct engine *engine, const struct string_access *string)
{
    access_log_simulate(engine);
    for (uint64_t offset = 0; offset < string->size; offset += LINE_BYTES) {
        if (string->source)
            simulate_if_followed(engine, string->source + offset, string->site);
        simulate_if_followed(engine, string->destination + offset, string->site);
    }
}

void access_log_simulate_window(struct engine *engine, const struct observed_code *code,
                                const uint64_t *words, size_t count)
{
    access_log_simulate(engine);
    for (size_t i = 0; i < count; i++) {
        if (word_id(words[i]) == MARKER_ID)
            continue;
        const struct described_instruction *instruction = &code->instructions[word_id(words[i])];
        if (!instruction->is_private && !instruction->bypasses_caches)
            simulate_if_followed(engine, words[i], instruction->site);
    }
}
