#include "cli/bench/rates/measure_rates.h"

#include <sys/param.h>

#include "cli/bench/measure/timing.h"
#include "cli/bench/plan/sizes.h"
#include "cli/bench/progress/progress.h"
#include "cli/bench/rates/capacity.h"
#include "cli/bench/rates/placement.h"
#include "cli/bench/rates/values.h"
#include "common/base/text.h"
#include "common/console/units.h"

/* Shares of --test-time. There are many probes, and most of them are steady. */
#define CORE_SHARE 0.05
#define MEMORY_SHARE 0.3
/* Short trials fit in the gaps that a neighbour leaves, and long ones include the neighbour. */
#define SHORT_TRIAL_SECONDS 50e-6
#define TYPICAL_TRIAL_SECONDS 2e-3

enum {
    /* Linking a larger region would take seconds. */
    LARGEST_DRAM_DATA = 512 << 20,
    /* The longer stride needs a few loads. */
    SMALLEST_DATA = 16 << 10,
};

static bool is_in_core(const struct probe *probe)
{
    return probe->level == LEVEL_L1 && probe->kind <= PROBE_BRANCHES;
}

static struct timing_limits limits_of(const struct rate_session *session, const struct probe *probe)
{
    double seconds = session->seconds_per_measurement;

    if (is_in_core(probe))
        return (struct timing_limits){ SHORT_TRIAL_SECONDS, CORE_SHARE * seconds };
    return (struct timing_limits){ probe->takes_median ? TYPICAL_TRIAL_SECONDS
                                                       : SHORT_TRIAL_SECONDS,
                                   MEMORY_SHARE * seconds };
}

/* In turns, as timing_run does. */
static int time_probes(const struct rate_session *session, const struct probes *probes)
{
    for (bool has_visited = true; has_visited;) {
        has_visited = false;
        FOR_EACH_PROBE (probe, probes) {
            if (probe->timing.finished)
                continue;
            int result = timing_visit(session->runner, probe->request, &probe->timing,
                                      limits_of(session, probe));
            if (result)
                return result;
            has_visited = true;
        }
        timing_pause();
    }
    return 0;
}

static int form_team(const struct rate_session *session, uint32_t threads, uint64_t bytes)
{
    return runner_form_team(session->runner, session->topology->cpus, threads, bytes, 0,
                            PAGES_AS_MALLOC);
}

/* Half of the data of DRAM's roof, since small pages are slow to get. */
static uint64_t dram_bytes(const struct rate_session *session)
{
    uint64_t bytes = size_for_level(session->topology, LEVEL_DRAM, 1, session->memory_bytes) / 2;
    uint64_t last =
        topology_share(session->topology, MAX(session->topology->cache_count, 1) - 1, 1);

    return MAX(MIN(bytes, MAX(LARGEST_DRAM_DATA, 3 * last)), SMALLEST_DATA);
}

static struct probe line_reader(const struct probes *probes, enum roof_level level, uint64_t bytes)
{
    struct probe_data data = { 0 };
    struct probe reader = { 0 };

    FOR_EACH_PROBE (probe, probes) {
        if (probe->rate == MACHINE_RATE_INDEX(levels[level].line_read))
            reader = *probe;
    }
    data.level_bytes[level] = bytes;
    reader.takes_median = level != LEVEL_L1;
    probe_place(&reader, &data);
    return reader;
}

/* A size that only seems to miss would shrink the cache, so each size is judged as a rate is. */
static int time_curves(const struct rate_session *session, const struct probes *readers)
{
    int result = time_probes(session, readers);
    char doubt[DOUBT_SIZE];

    for (int round = 0; result == 0 && round < TIMING_REPEATS; round++) {
        FOR_EACH_PROBE (reader, readers) {
            if (probe_doubt(reader, doubt))
                timing_reopen(&reader->timing);
        }
        result = time_probes(session, readers);
    }
    return result;
}

/* `readers` are those of the curves in order, and then DRAM's. */
static void set_capacities(const struct topology *topology, struct capacity_curve *curves,
                           const struct probes *readers, struct machine_rates *rates)
{
    const struct probe *reader = readers->items + readers->count - 1;
    double miss_s = probe_seconds(reader);

    for (size_t level = topology->cache_count; level-- > 0;) {
        struct capacity_curve *curve = &curves[level];
        struct machine_rate *capacity = &rates->capacity[level];

        for (size_t i = curve->count; i-- > 0;) {
            curve->line_s[i] = probe_seconds(--reader);
            log_debug("%s at %s: %.2f ns a line", roof_level_names[level],
                      size_format(curve->bytes[i]).text, 1e9 * curve->line_s[i]);
            if (!*capacity->doubt)
                probe_doubt(reader, capacity->doubt);
        }
        capacity->value = capacity_curve_bytes(curve, miss_s);
        if (curve->count)
            miss_s = capacity_curve_hit_s(curve);
    }
}

static int measure_capacities(const struct rate_session *session, const struct probe_data *data,
                              struct machine_rates *rates)
{
    const struct topology *topology = session->topology;
    struct capacity_curve curves[CACHE_LEVEL_COUNT];
    struct probe items[CACHE_LEVEL_COUNT * CAPACITY_SIZES + 1];
    struct probes readers = { .items = items };

    for (enum roof_level level = 0; level < topology->cache_count; level++) {
        curves[level] = capacity_curve_plan(topology, level);
        for (size_t i = 0; i < curves[level].count; i++)
            items[readers.count++] = line_reader(session->probes, level, curves[level].bytes[i]);
    }
    items[readers.count++] =
        line_reader(session->probes, LEVEL_DRAM, data->level_bytes[LEVEL_DRAM]);
    int result = time_curves(session, &readers);
    if (result == 0)
        set_capacities(topology, curves, &readers, rates);
    return result;
}

static int link_regions(const struct rate_session *session, const struct probe_data *data)
{
    for (enum roof_level level = 0; level < LEVEL_COUNT; level++) {
        struct timing_request request = probe_data_link_request(data, level);
        struct timing_answer answer;

        request.function = session->probes->link_function;
        int result = request.blocks ? runner_time(session->runner, &request, &answer) : 0;
        if (result)
            return result;
    }
    return 0;
}

/* Times the probes, and again those of the rates that are in doubt. */
static int settle(const struct rate_session *session, const struct probes *probes,
                  const struct probe_data *data, struct machine_rates *rates)
{
    FOR_EACH_PROBE (probe, probes)
        probe_place(probe, data);
    for (int round = 0; round <= TIMING_REPEATS; round++) {
        int result = time_probes(session, probes);

        if (result)
            return result;
        rates_from_probes(probes, rates);
        FOR_EACH_PROBE (probe, probes) {
            if (*machine_rate_at(rates, probe->rate)->doubt)
                timing_reopen(&probe->timing);
        }
    }
    return 0;
}

/* A third of L1 or L2 leaves room for the uneven spread of small pages. A cache beyond those is
 * shared, and keeps a line only for a short time, so its data is the least that leaves the cache
 * inside it. */
static struct probe_data choose_data(const struct rate_session *session)
{
    const struct topology *topology = session->topology;
    struct probe_data data = { .level_bytes[LEVEL_DRAM] = dram_bytes(session) };

    /* The kernels of the core need some data, even where no cache is reported. */
    data.level_bytes[LEVEL_L1] = SMALLEST_DATA;
    for (enum roof_level level = 0; level < topology->cache_count; level++) {
        uint64_t bytes = level <= LEVEL_L2 ? topology_share(topology, level, 1) / 3 : 0;

        if (level > LEVEL_L1)
            bytes = MAX(bytes, 3 * topology_share(topology, level - 1, 1));
        bytes = MIN(bytes, size_for_level(topology, level, 1, session->memory_bytes));
        data.level_bytes[level] = MAX(bytes, SMALLEST_DATA);
    }
    return data;
}

/* Those from the kind `first` to the kind `last`, which follow one another. */
static struct probes probes_of_kinds(const struct probes *all, enum probe_kind first,
                                     enum probe_kind last)
{
    struct probes some = { 0 };

    FOR_EACH_PROBE (probe, all) {
        if (probe->kind >= first && probe->kind <= last && some.count++ == 0)
            some.items = probe;
    }
    return some;
}

static int measure_alone(const struct rate_session *session, struct machine_rates *rates)
{
    const struct topology *topology = session->topology;
    const struct probe_data data = choose_data(session);
    const struct probes before_links =
        probes_of_kinds(session->probes, PROBE_PATTERN, PROBE_BRANCHES);
    const struct probes walks =
        probes_of_kinds(session->probes, PROBE_RANDOM_WALK, PROBE_STRIDED_WALK);
    uint64_t curve_bytes = 0;

    for (enum roof_level level = 0; level < topology->cache_count; level++)
        curve_bytes = MAX(curve_bytes, topology_share(topology, level, 1));
    const struct probe_data longest_curve = { .level_bytes[LEVEL_DRAM] = curve_bytes };
    int result =
        form_team(session, 1, MAX(probe_data_total(&data), probe_data_total(&longest_curve)));
    if (result)
        return result;
    result = measure_capacities(session, &data, rates);
    if (result)
        return result;
    result = settle(session, &before_links, &data, rates);
    if (result)
        return result;
    progress_step();
    result = link_regions(session, &data);
    if (result)
        return result;
    return settle(session, &walks, &data, rates);
}

static int measure_pair(const struct rate_session *session, struct machine_rates *rates)
{
    const struct probes pair = probes_of_kinds(session->probes, PROBE_PAIR, PROBE_PAIR);

    if (session->topology->usable_cores < 2)
        return 0;
    int result = form_team(session, 2, 0);
    if (result)
        return result;
    return settle(session, &pair, &(struct probe_data){ 0 }, rates);
}

int rates_begin(const struct rate_session *session)
{
    const struct probe_data data = { .level_bytes[LEVEL_L1] =
                                         choose_data(session).level_bytes[LEVEL_L1] };
    int result = form_team(session, 1, probe_data_total(&data));

    if (result)
        return result;
    progress_describe("rates", 1);
    FOR_EACH_PROBE (probe, session->probes) {
        probe->timing.finished = !is_in_core(probe);
        if (is_in_core(probe))
            probe_place(probe, &data);
    }
    result = time_probes(session, session->probes);
    FOR_EACH_PROBE (probe, session->probes)
        timing_reopen(&probe->timing);
    return result;
}

int rates_finish(const struct rate_session *session, struct machine_rates *rates)
{
    struct machine_rates measured = *machine_rates_missing();

    progress_describe("rates", 1);
    int result = measure_alone(session, &measured);
    if (result)
        return result;
    progress_step();
    result = measure_pair(session, &measured);
    if (result)
        return result;
    progress_step();
    for (size_t level = 0; level < session->topology->cache_count; level++) {
        if (session->topology->cpus->cache_ways[level])
            measured.associativity[level].value = session->topology->cpus->cache_ways[level];
    }
    *rates = measured;
    return 0;
}
