/* What a replayed access shows: its stride, the pattern of its miss, and who else writes its line.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "preload/observer/lines.h"
#include "preload/observer/sharing.h"
#include "preload/observer/state.h"

/* A stride has been established when it leads by this much. */
enum { STRIDE_LEAD_MIN = 2 };

/* Returns whether the access repeats the step before it. */
static bool note_address(struct behaviour *behaviour, uint64_t address)
{
    int64_t step = (int64_t)(address - behaviour->last_address);
    bool repeats = step == behaviour->last_step;

    if (behaviour->accesses++ == 0) {
        behaviour->lowest = behaviour->highest = behaviour->last_address = address;
        return false;
    }
    if (step != behaviour->stride.value && behaviour->stride.lead >= STRIDE_LEAD_MIN) {
        if (behaviour->run_start)
            vote_for(&behaviour->outer_stride, (int64_t)(address - behaviour->run_start));
        behaviour->run_start = address;
        behaviour->runs++;
    }
    vote_for(&behaviour->stride, step);
    behaviour->last_step = step;
    behaviour->last_address = address;
    behaviour->lowest = MIN(behaviour->lowest, address);
    behaviour->highest = MAX(behaviour->highest, address);
    return repeats;
}

/* A prefetcher follows uneven short steps, as from one row of a sparse matrix to the next. And in
 * very little memory, it is other data that pushes an access's lines out. */
static bool jumps_about(const struct behaviour *behaviour)
{
    return llabs(behaviour->last_step) > PREFETCHED_STEP_BYTES &&
           behaviour->highest - behaviour->lowest > observer_cache_bytes[0] / 2;
}

/* In an unrolled loop each instruction skips lines, and together they skip none. So a miss is
 * sequential if anything has used a line beside it since the instruction last ran. */
static enum miss_pattern pattern_of(const struct first_level *cache,
                                    const struct behaviour *behaviour, uint32_t line, bool repeats)
{
    uint32_t beside =
        MAX(first_level_last_use(cache, line - 1), first_level_last_use(cache, line + 1));

    if (behaviour->accesses <= 2 || (beside && beside >= behaviour->last_use))
        return MISS_SEQUENTIAL;
    bool is_at_stride = repeats || (behaviour->stride.lead >= STRIDE_LEAD_MIN &&
                                    behaviour->last_step == behaviour->stride.value);
    if (!is_at_stride)
        return jumps_about(behaviour) ? MISS_IRREGULAR : MISS_SEQUENTIAL;
    return llabs(behaviour->last_step) > LINE_BYTES ? MISS_STRIDED : MISS_SEQUENTIAL;
}

static uint64_t bytes_in_line(uint64_t address, unsigned size)
{
    uint64_t bytes = size >= LINE_BYTES ? UINT64_MAX : (UINT64_C(1) << size) - 1;

    return bytes << address % LINE_BYTES;
}

static void note_eviction(struct observer *observer, const struct resident_line *evicted)
{
    if (!evicted->is_regular)
        return;
    double *values =
        sighting_of(observer, observer->code.instructions[evicted->owner].site)->values;
    values[OBSERVED_EVICTED_LINES]++;
    values[OBSERVED_USED_BYTES] += __builtin_popcountll(evicted->used_bytes);
}

static void note_store(struct observer *observer, instruction_id id, uint64_t address)
{
    const struct described_instruction *instruction = &observer->code.instructions[id];
    enum sharing sharing =
        sharing_note_store(address >> LINE_SHIFT, bytes_in_line(address, instruction->access_size),
                           observer->writer, (uint16_t)observer->window.number);

    if (sharing == NOT_SHARED)
        return;
    double *values = sighting_of(observer, instruction->site)->values;
    observer->behaviours[id].shared_stores++;
    values[OBSERVED_SHARED_STORES]++;
    values[OBSERVED_SAME_BYTE_STORES] += sharing == SHARES_BYTES;
}

/* Returns whether it is an irregular miss. */
static bool touch_line(struct observer *observer, instruction_id id, uint64_t address,
                       unsigned size, bool repeats)
{
    struct behaviour *behaviour = &observer->behaviours[id];
    struct first_level *cache = &observer->first_level;
    uint32_t line = (uint32_t)(address >> LINE_SHIFT);
    enum miss_pattern pattern = MISS_SEQUENTIAL;
    bool hits;
    struct resident_line *resident =
        first_level_touch(cache, line, ++observer->window.access_count, &hits);
    int conflicts = hits - first_level_hardware_hits(cache, line);

    if (conflicts) {
        behaviour->conflicts += conflicts;
        sighting_of(observer, observer->code.instructions[id].site)
            ->values[OBSERVED_CONFLICT_MISSES] += conflicts;
    }
    if (!hits) {
        note_eviction(observer, resident);
        pattern = pattern_of(cache, behaviour, line, repeats);
        behaviour->misses[pattern]++;
        *resident = (struct resident_line){ .owner = id, .is_regular = pattern != MISS_IRREGULAR };
    }
    resident->used_bytes |= bytes_in_line(address, size);
    return pattern == MISS_IRREGULAR;
}

bool accesses_replay(struct observer *observer, instruction_id id, uint64_t address)
{
    const struct described_instruction *instruction = &observer->code.instructions[id];
    struct behaviour *behaviour = &observer->behaviours[id];
    unsigned size = instruction->access_size, room = LINE_BYTES - address % LINE_BYTES;
    bool repeats = note_address(behaviour, address);
    uint32_t first_use = observer->window.access_count + 1;

    if (!repeats && behaviour->stride.lead < behaviour->accesses / 2)
        sighting_of(observer, instruction->site)->values[OBSERVED_INDIRECT_ACCESSES]++;
    if (instruction->bypasses_caches)
        return false;
    if (instruction->stores && !instruction->is_private && observer_has_company())
        note_store(observer, id, address);
    bool is_irregular = touch_line(observer, id, address, size, repeats);
    if (size > room)
        touch_line(observer, id, address + room, size - room, repeats);
    behaviour->last_use = first_use;
    return is_irregular;
}
