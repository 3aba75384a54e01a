#include <sys/param.h>

#include "preload/observer/lines.h"
#include "preload/observer/state.h"

enum { FOLLOWED_LINE_BYTES = LINE_BYTES << SAMPLING_SHIFT };

/* All threads of a process together remember this many lines, which take 8 bytes each. */
enum { REMEMBERED_LINES = 1 << 20, REMEMBERED_LINES_MIN = 1 << 13 };

/* A footprint has stopped growing if it gains under one part in this many while the window gets
 * twice as long. */
enum { GROWTH_PARTS = 20, SETTLED_WORDS_MIN = 4 * LOG_WORDS };

static uint64_t outermost_bytes(const struct observer *observer)
{
    uint64_t remembered = (uint64_t)observer->reuse.set_count * REUSE_WAYS * FOLLOWED_LINE_BYTES;

    return MIN(observer_cache_bytes[PRIVATE_LEVELS], remembered / 2);
}

void traffic_begin_window(struct observer *observer, unsigned thread_count)
{
    size_t wanted = 4 * observer_cache_bytes[PRIVATE_LEVELS] / FOLLOWED_LINE_BYTES;
    size_t allowed = MAX(REMEMBERED_LINES / thread_count, REMEMBERED_LINES_MIN);

    reuse_reset(&observer->reuse, MIN(wanted, allowed));
    observer->window.growing_until_words = SETTLED_WORDS_MIN;
}

static uint64_t footprint_bytes(const struct observer *observer)
{
    return (uint64_t)observer->reuse.footprint * FOLLOWED_LINE_BYTES;
}

enum warmth traffic_warmth(struct observer *observer)
{
    struct window *window = &observer->window;
    uint32_t marked = window->marked_footprint;

    if (observer->reuse.footprint > marked + marked / GROWTH_PARTS + 1) {
        window->marked_footprint = observer->reuse.footprint;
        window->growing_until_words = MAX(2 * window->words, SETTLED_WORDS_MIN);
    }
    if (window->words >= window->growing_until_words ||
        footprint_bytes(observer) >= outermost_bytes(observer))
        return WARMTH_ALL;
    return footprint_bytes(observer) >= observer_cache_bytes[1] ? WARMTH_PRIVATE : WARMTH_NONE;
}

static enum observed place_of(const struct observer *observer, uint32_t distance)
{
    if (distance != NEVER_USED)
        return OBSERVED_DISTANCES + distance_bucket((uint64_t)distance * FOLLOWED_LINE_BYTES);
    if (footprint_bytes(observer) >= outermost_bytes(observer))
        return OBSERVED_DISTANCES + DISTANCE_BUCKETS - 1;
    return OBSERVED_UNPLACED;
}

/* A followed line stands for sixteen. It has the patterns of its instruction's replayed misses. */
static void add_misses(float *traffic, const struct behaviour *behaviour, unsigned levels)
{
    const float lines = 1 << SAMPLING_SHIFT;
    const uint32_t *misses = behaviour->misses;
    uint32_t all = misses[MISS_SEQUENTIAL] + misses[MISS_STRIDED] + misses[MISS_IRREGULAR];

    for (unsigned level = 0; level < levels; level++) {
        if (all == 0)
            traffic[OBSERVED_MISSES + PRIVATE_LEVELS * MISS_SEQUENTIAL + level] += lines;
        for (enum miss_pattern pattern = 0; all && pattern < MISS_PATTERN_COUNT; pattern++)
            traffic[OBSERVED_MISSES + PRIVATE_LEVELS * pattern + level] +=
                lines * (float)misses[pattern] / (float)all;
    }
}

/* A line's flags say how many levels it has missed since it was last written. Those have it clean,
 * and must write it back after the next store. */
static void follow(struct observer *observer, uint32_t hash, bool stores,
                   const struct behaviour *behaviour, float *traffic)
{
    uint32_t distance;
    struct reuse_line *line = reuse_touch(&observer->reuse, hash, &distance);
    unsigned levels = 0;

    while (levels < PRIVATE_LEVELS &&
           (uint64_t)distance * FOLLOWED_LINE_BYTES >= observer_cache_bytes[levels])
        levels++;
    if (levels > 0) {
        add_misses(traffic, behaviour, levels);
        traffic[place_of(observer, distance)] += 1 << SAMPLING_SHIFT;
        line->flags = MAX(line->flags, levels);
    }
    for (; stores && line->flags > 0; line->flags--)
        traffic[OBSERVED_WRITE_BACKS + line->flags - 1] += 1 << SAMPLING_SHIFT;
}

void traffic_follow(struct observer *observer, uint64_t word, enum warmth warmth)
{
    const struct described_instruction *instruction = &observer->code.instructions[word_id(word)];

    if (!instruction->bypasses_caches)
        follow(observer, line_hash(word), instruction->stores, &observer->behaviours[word_id(word)],
               sighting_of(observer, instruction->site)->traffic[warmth]);
}

void traffic_follow_string(struct observer *observer, const struct string_access *string,
                           enum warmth warmth)
{
    static const struct behaviour sequential;
    float *traffic = sighting_of(observer, string->site)->traffic[warmth];

    for (uint64_t offset = 0; offset < string->size; offset += LINE_BYTES) {
        if (string->source && line_hash(string->source + offset) < FOLLOWED_HASHES)
            follow(observer, line_hash(string->source + offset), false, &sequential, traffic);
        if (line_hash(string->destination + offset) < FOLLOWED_HASHES)
            follow(observer, line_hash(string->destination + offset), true, &sequential, traffic);
    }
}
