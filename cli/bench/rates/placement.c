#include "cli/bench/rates/placement.h"

#include <sys/param.h>

enum {
    LINE_BYTES = 64,
    PAGE_BYTES = 4096,
    STREAM_SLACK = 1 << 20, /* for alignment, and for a block that is larger than the data */
    PATTERN_BLOCKS = 256,
    OPERATIONS_PER_PASS = 32768,
    RANDOM_LOADS_UNROLLED = 4,
    DRAM_LOADS_PER_PASS = 1024,
    RANDOM_BITS = 64,
    PAIR_BLOCKS = 64,
};

static uint64_t region_lines(const struct probe_data *data, enum roof_level level)
{
    uint64_t unit = level == LEVEL_DRAM ? DRAM_LOADS_PER_PASS : RANDOM_LOADS_UNROLLED;

    return roundup(data->level_bytes[level] / LINE_BYTES, unit);
}

static uint64_t region_bytes(const struct probe_data *data, enum roof_level level)
{
    return roundup(region_lines(data, level) * (LINE_BYTES + sizeof(uint32_t)) + LINE_BYTES,
                   PAGE_BYTES);
}

/* In bytes before the end of the data. */
static uint64_t region_start(const struct probe_data *data, enum roof_level level)
{
    uint64_t back = PAGE_BYTES;

    for (enum roof_level inner = 0; inner <= level; inner++)
        back += region_bytes(data, inner);
    return back;
}

uint64_t probe_data_total(const struct probe_data *data)
{
    return region_start(data, LEVEL_DRAM) + STREAM_SLACK;
}

static void place_region(struct timing_request *request, const struct probe_data *data,
                         enum roof_level level)
{
    request->back[0] = region_start(data, level);
    request->back[1] = request->back[0] - region_lines(data, level) * LINE_BYTES;
    request->back[2] = request->back[1] - region_lines(data, level) * sizeof(uint32_t);
}

struct timing_request probe_data_link_request(const struct probe_data *data, enum roof_level level)
{
    struct timing_request request = {
        .blocks = region_lines(data, level), .passes = 1, .trials = 1, .clock_blocks = 1
    };

    place_region(&request, data, level);
    return request;
}

static void place_pattern(struct probe *probe, const struct probe_data *data)
{
    const struct rate_pattern *pattern = probe->pattern;
    uint64_t copies = rate_pattern_copies(pattern), back = PAGE_BYTES;

    probe->request.blocks = PATTERN_BLOCKS;
    if (pattern->data == DATA_IN_DRAM) {
        probe->request.blocks = MAX(data->level_bytes[LEVEL_DRAM] / (copies * LINE_BYTES), 1);
        back += probe->request.blocks * copies * LINE_BYTES;
    }
    for (size_t i = 0; i < STREAM_COUNT; i++)
        probe->request.back[i] = back;
    probe->operations =
        (double)(probe->request.blocks * (pattern->operations ? pattern->operations : copies));
}

static void place_kernel(struct probe *probe, const struct probe_data *data)
{
    struct measurement measurement = { .kernel = probe->kernel,
                                       .operand_bytes = probe->operand_bytes,
                                       .size_bytes = data->level_bytes[probe->level] };

    measurement_fit_blocks(&measurement, OPERATIONS_PER_PASS);
    measurement_place_streams(&measurement, probe->request.back);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        probe->request.back[i] += PAGE_BYTES;
    probe->request.blocks = measurement.blocks;
    if (probe->kind == PROBE_STREAM)
        probe->operations = (double)measurement_bytes(&measurement) / LINE_BYTES;
    else
        probe->operations = (double)measurement_instructions(&measurement);
}

/* A chase that misses is so slow that neighbours can empty a shared cache before it comes round, so
 * it cannot warm that cache itself. Of DRAM's data, only the page tables are to be cached, as they
 * are in a program that has run for a while. */
static void place_walk(struct probe *probe, const struct probe_data *data)
{
    uint64_t lines = region_lines(data, probe->level);

    place_region(&probe->request, data, probe->level);
    probe->request.preload_bytes = lines * LINE_BYTES;
    probe->request.preload_step = probe->level == LEVEL_DRAM ? PAGE_BYTES : LINE_BYTES;
    if (probe->kind == PROBE_STRIDED_WALK)
        probe->request.blocks = lines / probe->request.ones;
    else
        probe->request.blocks = probe->level == LEVEL_DRAM ? DRAM_LOADS_PER_PASS : lines;
    probe->operations = (double)probe->request.blocks;
}

void probe_place(struct probe *probe, const struct probe_data *data)
{
    switch (probe->kind) {
    case PROBE_PATTERN:
        place_pattern(probe, data);
        break;
    case PROBE_INSTRUCTION:
    case PROBE_STREAM:
        place_kernel(probe, data);
        break;
    case PROBE_RANDOM_WALK:
    case PROBE_STRIDED_WALK:
        place_walk(probe, data);
        break;
    case PROBE_BRANCHES:
        /* Any predictor misses half of the branches on random bits. */
        probe->request.blocks = RANDOM_BITS;
        probe->operations = RANDOM_BITS / 2.0;
        break;
    case PROBE_PAIR:
        probe->request.blocks = PAIR_BLOCKS;
        probe->operations =
            probe->rate == MACHINE_RATE_INDEX(shared_line) ? 2 * PAIR_BLOCKS : PAIR_BLOCKS;
        break;
    }
    probe->request.warm_ups = probe->level != LEVEL_DRAM && probe->level != LEVEL_L1;
    probe->request.clock_blocks = 1;
}
