#include "preload/observer/observer.h"

#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/base/memory.h"
#include "preload/observer/lines.h"
#include "preload/observer/state.h"

/* What a window wants of each site, in instructions. For its flow those of its company in a batch
 * count too, since a site that takes less time needs less certainty. The predictor needs longer to
 * learn. */
enum {
    WANTED_FLOW = 100000,
    WANTED_FLOW_AGAIN = 30000,
    WANTED_FOR_BRANCHES = 400000,
    WANTED_TRAFFIC = 200000
};
#define NOTABLE_BRANCH_MISSES 0.002 /* for each instruction */

enum { WARM_WORDS_MIN = 8 * LOG_WORDS };

/* A batch is replayed for a site that has one part in this many of it. */
enum { BATCH_PARTS = 16 };

/* Of the time that a window may lose. The rest is for traffic, which needs far more instructions.
 */
#define REPLAY_SHARE 0.45

/* Threads join a window some milliseconds apart, and see each other's stores only after that. */
#define COMPANY_STAY_NS (8 * NS_PER_MS)
#define COMPANY_REPLAY_SPACING_NS (3 * NS_PER_MS)

/* The most credit for work whose pace is not known: this, or one part in so many of all. */
enum { UNPACED_CREDIT_NS = 100000, UNPACED_PARTS = 3 };

/* No logging is this many times slower than native code. The rest is the time of something else.
 */
enum { SLOWDOWN_MAX = 40, INTERRUPTION_MIN_NS = 1000000 };

struct observer *observer_new(struct row_table *rows, instruction_formatter *format)
{
    struct observer *observer = memory_reserve(NULL, sizeof(*observer));

    if (!observer)
        return NULL;
    memory_keep_from_children(observer, sizeof(*observer));
    observer->rows = rows;
    observer->format = format;
    observer->writer = (uint16_t)(observers_add_one() % UINT16_MAX + 1);
    observer->made_ns = monotonic_ns();
    return observer;
}

struct observed_code *observer_code(struct observer *observer)
{
    return &observer->code;
}

void observer_update(struct observer *observer, uint64_t now_ns)
{
    double time_ns = 0, instructions = 0;

    for (size_t i = 0; i < observer->watches.count; i++) {
        struct watch *watch = &observer->watches.items[i];

        watch_update(watch, now_ns);
        time_ns += (double)watch->row->totals.time_ns;
        instructions += (double)instructions_of(watch->row->operations);
    }
    observer->mean_pace_ns = instructions > 0 ? time_ns / instructions : 0;
}

bool observer_wants_window(struct observer *observer, site_id site, uint64_t now_ns)
{
    const struct watch *watch = watches_find(&observer->watches, observer->rows, site);
    bool is_waiting = observer->rows->sites[site].is_waiting && observer->watches.count > 0;

    if (watch ? watch_is_overdrawn(watch) : !is_waiting)
        return false;
    return schedule_enter(now_ns,
                          watch ? watch_urgency(watch, now_ns - observer->made_ns) : URGENCY_NONE,
                          &observer->window.number);
}

void observer_open_window(struct observer *observer, uint64_t now_ns)
{
    observer->window =
        (struct window){ .number = observer->window.number,
                         .opened_ns = now_ns,
                         .replay_max_ns =
                             (uint64_t)(REPLAY_SHARE * (double)schedule_loss_max_ns(now_ns)) };
    observer->batch_site_count = 0;
    traffic_begin_window(observer, observers_count());
}

static struct watch *sight(struct observer *observer, site_id site)
{
    struct window *window = &observer->window;
    struct watch *watch = watches_find(&observer->watches, observer->rows, site);

    if (watch && watch->window != window->number) {
        watch_begin_sighting(watch, window->number);
        window->sighted[window->sighted_count++] = watch;
    }
    return watch;
}

static void add_to_batch(struct observer *observer, site_id site, uint32_t instructions)
{
    uint8_t index = observer->batch_index[site];

    if (index >= observer->batch_site_count || observer->batch_sites[index].site != site) {
        if (observer->batch_site_count == BATCH_SITES_MAX)
            return;
        index = observer->batch_index[site] = (uint8_t)observer->batch_site_count++;
        observer->batch_sites[index] = (struct batch_site){ site, 0, sight(observer, site) };
    }
    observer->batch_sites[index].instructions += instructions;
}

/* Without a branch, which would often be mispredicted. Returns how many it kept. */
static size_t keep_markers(const uint64_t *words, size_t count, uint32_t *paths)
{
    size_t kept = 0;

#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        paths[kept] = (uint32_t)words[i];
        kept += word_id(words[i]) == MARKER_ID;
    }
    return kept;
}

/* Returns the batch's instructions. */
static uint64_t find_batch_sites(struct observer *observer, const struct batch *batch)
{
    struct observed_code *code = &observer->code;
    uint32_t *paths = observer->batch_paths;
    size_t count = keep_markers(batch->words, batch->count, paths), distinct = 0;
    uint64_t instructions = 0;

    observer->batch_site_count = 0;
    if (batch->string.size)
        add_to_batch(observer, batch->string.site,
                     (uint32_t)(batch->string.size / STRING_BYTES_PER_INSTRUCTION));
    for (size_t i = 0; i < count; i++) {
        if (code->paths[marker_path(paths[i])].runs++ == 0)
            paths[distinct++] = paths[i];
    }
    for (size_t i = 0; i < distinct; i++) {
        struct code_path *path = &code->paths[marker_path(paths[i])];

        if (path->has_one_site)
            add_to_batch(observer, code_step(code, path, 0)->site, path->runs * path->length);
        for (size_t step = 0; !path->has_one_site && step < path->length; step++)
            add_to_batch(observer, code_step(code, path, step)->site, path->runs);
        instructions += (uint64_t)path->runs * path->length;
        path->runs = 0;
    }
    return instructions;
}

static double pace_of(const struct observer *observer, const struct batch_site *site)
{
    if (site->watch && site->watch->pace_ns > 0)
        return site->watch->pace_ns;
    return observer->rows->sites[site->site].is_waiting ? 0 : observer->mean_pace_ns;
}

static void give_credit(struct observer *observer, const struct batch_site *site, uint64_t now_ns,
                        uint64_t credit_ns)
{
    struct window *window = &observer->window;

    rows_add_time(observer->rows, site->site,
                  (struct sampled_time){ .end_ns = now_ns, .duration_ns = credit_ns });
    window->credit_ns += credit_ns;
    if (site->watch)
        site->watch->credited_ns += credit_ns;
    else
        window->unpaced_credit_ns += credit_ns;
}

/* Logging makes nothing faster, so a window's credit is at most its time. */
static uint64_t credit_batch(struct observer *observer, const struct batch *batch, uint64_t now_ns)
{
    struct window *window = &observer->window;
    uint64_t before_ns = window->credit_ns;
    double wanted_ns = 0;

    for (size_t i = 0; i < observer->batch_site_count; i++)
        wanted_ns +=
            pace_of(observer, &observer->batch_sites[i]) * observer->batch_sites[i].instructions;
    if ((double)batch->elapsed_ns > SLOWDOWN_MAX * wanted_ns + INTERRUPTION_MIN_NS)
        return batch->elapsed_ns;
    window->elapsed_ns += batch->elapsed_ns;
    double share = MIN((double)(window->elapsed_ns - before_ns) / MAX(wanted_ns, 1), 1);
    for (size_t i = 0; i < observer->batch_site_count; i++) {
        const struct batch_site *site = &observer->batch_sites[i];

        give_credit(observer, site, now_ns,
                    (uint64_t)(share * pace_of(observer, site) * site->instructions));
    }
    return window->credit_ns - before_ns;
}

static bool may_replay(const struct observer *observer)
{
    return observer->window.replay_ns < observer->window.replay_max_ns;
}

static bool lacks_flow(const struct watch *watch)
{
    const struct sighting *sighting = &watch->sighting;

    if (sighting->branch_misses > NOTABLE_BRANCH_MISSES * sighting->branch_instructions)
        return sighting->replayed_instructions <
               (watch->is_fully_known ? WANTED_FLOW : WANTED_FOR_BRANCHES);
    return sighting->replayed_instructions <
           (observation_knows(&watch->newest, GROUP_FLOW) ? WANTED_FLOW_AGAIN : WANTED_FLOW);
}

static bool is_notable_in_batch(const struct observer *observer, const struct batch_site *site)
{
    return site->instructions >= observer->batch_instructions / BATCH_PARTS;
}

static bool is_worth_replaying(const struct observer *observer, uint64_t now_ns)
{
    for (size_t i = 0; i < observer->batch_site_count; i++) {
        const struct batch_site *site = &observer->batch_sites[i];

        if (!site->watch || !is_notable_in_batch(observer, site))
            continue;
        const struct sighting *sighting = &site->watch->sighting;
        if (lacks_flow(site->watch) ||
            (observer_has_company() && now_ns > sighting->replayed_ns + COMPANY_REPLAY_SPACING_NS &&
             now_ns < observer->window.opened_ns + 2 * COMPANY_STAY_NS))
            return may_replay(observer);
    }
    return false;
}

static void follow_traffic(struct observer *observer, const struct batch *batch)
{
    struct window *window = &observer->window;
    enum warmth warmth = traffic_warmth(observer);
    size_t count = keep_followed_lines(batch->words, batch->count);

    traffic_follow_string(observer, &batch->string, warmth);
    for (size_t i = 0; i < count; i++) {
        if (word_id(batch->words[i]) != MARKER_ID)
            traffic_follow(observer, batch->words[i], warmth);
    }
    for (size_t i = 0; i < observer->batch_site_count; i++) {
        const struct batch_site *site = &observer->batch_sites[i];
        struct sighting *sighting = sighting_of(observer, site->site);

        sighting->instructions += site->instructions;
        sighting->traffic_instructions[warmth] += site->instructions;
    }
    uint64_t words = batch->count + batch->string.size / LINE_BYTES;
    window->words += words;
    window->warm_words += warmth == WARMTH_ALL ? words : 0;
}

static void note_replay(struct observer *observer)
{
    for (size_t i = 0; i < observer->batch_site_count; i++) {
        const struct batch_site *site = &observer->batch_sites[i];

        if (site->watch && is_notable_in_batch(observer, site))
            site->watch->sighting.replayed_instructions += (double)observer->batch_instructions;
    }
}

uint64_t observer_take_batch(struct observer *observer, const struct batch *batch, uint64_t now_ns)
{
    struct window *window = &observer->window;

    observer->batch_instructions = find_batch_sites(observer, batch);
    if (is_worth_replaying(observer, now_ns)) {
        uint64_t start_ns = monotonic_ns();

        replay_batch(observer, batch->words, batch->count, now_ns);
        note_replay(observer);
        window->replay_ns += monotonic_ns() - start_ns;
    } else if (observer->batch_instructions > 0) {
        window->replayed_last_batch = false;
    }
    follow_traffic(observer, batch);
    return credit_batch(observer, batch, now_ns);
}

/* A spin loop's time has no pace, so a long one is better measured than observed. */
static bool must_be_measured(const struct observer *observer, const struct batch_site *site)
{
    if (observer->rows->sites[site->site].is_waiting)
        return site->instructions > LOG_WORDS;
    return site->watch && watch_is_overdrawn(site->watch) && site->instructions > LOG_WORDS / 2;
}

static bool lacks_observation(const struct observer *observer, const struct watch *watch)
{
    const struct sighting *sighting = &watch->sighting;

    return !watch->is_fully_known && (sighting->traffic_instructions[WARMTH_ALL] < WANTED_TRAFFIC ||
                                      (lacks_flow(watch) && may_replay(observer)));
}

/* Whether the window has nothing new of the sites that have had a fair part of it. */
static bool only_confirms(const struct observer *observer)
{
    const struct window *window = &observer->window;
    double instructions = 0;

    for (size_t i = 0; i < window->sighted_count; i++)
        instructions += window->sighted[i]->sighting.instructions;
    for (size_t i = 0; i < window->sighted_count; i++) {
        if (window->sighted[i]->sighting.instructions > instructions / BATCH_PARTS &&
            !watch_is_confirmed(window->sighted[i]))
            return false;
    }
    return window->words > WARM_WORDS_MIN;
}

bool observer_may_stay(const struct observer *observer, uint64_t now_ns, struct window_loss loss)
{
    return schedule_report(observer->window.number, now_ns, loss);
}

bool observer_wants_more(struct observer *observer, uint64_t now_ns, struct window_loss loss)
{
    const struct window *window = &observer->window;
    bool is_wanted =
        (window->warm_words < MAX(window->words / 3, WARM_WORDS_MIN) && !only_confirms(observer)) ||
        window->replayed_last_batch ||
        (observer_has_company() && now_ns < window->opened_ns + COMPANY_STAY_NS);

    if (!observer_may_stay(observer, now_ns, loss) ||
        window->unpaced_credit_ns > MAX(UNPACED_CREDIT_NS, window->credit_ns / UNPACED_PARTS))
        return false;
    for (size_t i = 0; i < observer->batch_site_count; i++) {
        const struct batch_site *site = &observer->batch_sites[i];

        if (must_be_measured(observer, site))
            return false;
        is_wanted |= site->watch && site->instructions > LOG_WORDS / BATCH_PARTS &&
                     is_notable_in_batch(observer, site) &&
                     lacks_observation(observer, site->watch);
    }
    return is_wanted;
}

void observer_take_operands(struct observer *observer,
                            const struct described_instruction *instruction, bool has_subnormal,
                            uint64_t mask)
{
    struct sighting *sighting = sighting_of(observer, instruction->site);
    uint64_t all_lanes = (UINT64_C(1) << instruction->lanes) - 1;

    sighting->operand_instructions++;
    sighting->values[OBSERVED_LANES] += instruction->lanes;
    sighting->values[OBSERVED_IDLE_LANES] += __builtin_popcountll(all_lanes & ~mask);
    if (!has_subnormal)
        return;
    if (instruction->link == LINK_ADD)
        sighting->values[OBSERVED_SUBNORMAL_ADDS]++;
    else if (instruction->link <= LINK_FMA)
        sighting->values[OBSERVED_SUBNORMAL_MULTIPLIES]++;
    else
        sighting->values[OBSERVED_SUBNORMAL_DIVIDES]++;
}

void observer_close_window(struct observer *observer)
{
    struct culprit culprits[CULPRIT_COUNT];

    for (size_t i = 0; i < observer->window.sighted_count; i++) {
        struct watch *watch = observer->window.sighted[i];

        culprits_find(observer, watch->site, culprits);
        watch_end_sighting(watch, culprits);
    }
    observer->window.sighted_count = 0;
    replay_end_window(observer);
}
