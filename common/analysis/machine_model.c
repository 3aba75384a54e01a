#include "common/analysis/machine_model.h"

#include "common/roofs/rates.h"
#include "common/roofs/scale.h"

#define TYPICAL_CYCLE_S (1 / 3e9)
#define MIB (1024.0 * 1024)

static const enum roof_level roof_levels[OUTER_LEVEL_COUNT] = { LEVEL_L2, LEVEL_L3, LEVEL_DRAM };

static double rate_or(struct machine_model *model, const struct machine_rate *rate, double typical)
{
    model->has_doubtful_rates |= *rate->doubt != '\0';
    return isnan(rate->value) ? typical : rate->value;
}

static const struct roof *single_roof(const struct roofs *roofs)
{
    const struct roof *roof = roofs_nearest(roofs, TYPE_F64, 1);

    return roof ? roof : roofs_nearest(roofs, TYPE_F32, 1);
}

/* The time of a line at a level's roof; NaN without one. */
static double line_at_roof(const struct roofs *roofs, enum roof_level level, double threads)
{
    const struct roof *roof = roofs_nearest(roofs, TYPE_F64, (uint32_t)ceil(threads));

    if (!roof)
        roof = roofs_nearest(roofs, TYPE_F32, (uint32_t)ceil(threads));
    if (!roof || !(roof->memory[level].usual.rate > 0))
        return NAN;
    return LINE_BYTES * threads /
           (roof->memory[level].usual.rate *
            roof_scale_to(roofs, roof, threads, threads).memory[level]);
}

double machine_contention(const struct roofs *roofs, enum outer_level level, double threads)
{
    if (threads <= 1)
        return 1;
    return fmax(line_at_roof(roofs, roof_levels[level], threads) /
                    line_at_roof(roofs, roof_levels[level], 1),
                1);
}

static unsigned widest_of(const struct machine_rates *rates, const struct roof *roof)
{
    int bytes = roof ? isa_vector_bytes(roof->isa) : 0;
    unsigned width = RATE_512;

    while (width > RATE_SCALAR && isnan(rates->fp_add[width].value) && bytes < 8 << width)
        width--;
    return width;
}

/* The time of an instruction of that width, if the roof's peak is of FMAs of its own width. */
static double arithmetic_at_roof(const struct roof *roof, unsigned width, double cycle)
{
    if (!roof || isa_vector_bytes(roof->isa) < 16)
        return cycle / 2;
    double lanes = (double)isa_vector_bytes(roof->isa) / data_type_bytes(roof->type);
    double seconds = 2 * lanes * roof->threads / roof->compute.usual.rate;
    return (8 << width) < isa_vector_bytes(roof->isa) ? fmin(seconds, cycle / 2) : seconds;
}

static void set_operations(const struct machine_rates *rates, const struct roof *roof,
                           struct machine_model *model)
{
    static const double divide_cycles[RATE_WIDTH_COUNT] = { 4, 4, 6, 12 };
    double *times = model->operations, cycle = model->cycle;

    for (unsigned width = 0; width < RATE_WIDTH_COUNT; width++) {
        double arithmetic = arithmetic_at_roof(roof, width, cycle),
               divide = divide_cycles[width] * cycle;

        times[CLASS_LOAD + width] = rate_or(model, &rates->load[width], cycle / 2);
        times[CLASS_STORE + width] = rate_or(model, &rates->store[width], cycle);
        times[CLASS_ADD + width] = rate_or(model, &rates->fp_add[width], arithmetic);
        times[CLASS_MULTIPLY + width] = rate_or(model, &rates->fp_multiply[width], arithmetic);
        times[CLASS_FMA + width] = rate_or(model, &rates->fma[width], arithmetic);
        times[CLASS_DIVIDE_32 + width] =
            rate_or(model, &rates->divide[RATE_32_BITS][width], 0.75 * divide);
        times[CLASS_DIVIDE_64 + width] =
            rate_or(model, &rates->divide[RATE_64_BITS][width], divide);
        times[CLASS_ROOT_32 + width] =
            rate_or(model, &rates->square_root[RATE_32_BITS][width], divide);
        times[CLASS_ROOT_64 + width] =
            rate_or(model, &rates->square_root[RATE_64_BITS][width], 1.5 * divide);
    }
    times[CLASS_INTEGER_DIVIDE_32] =
        rate_or(model, &rates->integer_divide[RATE_32_BITS], 6 * cycle);
    times[CLASS_INTEGER_DIVIDE_64] =
        rate_or(model, &rates->integer_divide[RATE_64_BITS], 10 * cycle);
}

static void set_links(const struct machine_rates *rates, struct machine_model *model)
{
    const struct operation_latencies *latency = &rates->latency;
    const struct machine_rate *measured[LINK_COUNT] = {
        [LINK_INTEGER_MULTIPLY] = &latency->integer_multiply,
        [LINK_INTEGER_DIVIDE] = &latency->integer_divide,
        [LINK_VECTOR] = &latency->vector_op,
        [LINK_SHUFFLE] = &latency->shuffle,
        [LINK_CONVERT] = &latency->convert,
        [LINK_ADD] = &latency->fp_add,
        [LINK_MULTIPLY] = &latency->fp_multiply,
        [LINK_FMA] = &latency->fma,
        [LINK_DIVIDE_32] = &latency->divide[RATE_32_BITS],
        [LINK_DIVIDE_64] = &latency->divide[RATE_64_BITS],
        [LINK_ROOT_32] = &latency->square_root[RATE_32_BITS],
        [LINK_ROOT_64] = &latency->square_root[RATE_64_BITS],
        [LINK_ATOMIC] = &latency->locked_update,
        [LINK_LOAD] = &rates->levels[LEVEL_L1].load_latency,
        [LINK_STORED_INTEGER] = &latency->integer_store_to_load,
        [LINK_STORED_VECTOR] = &latency->fp_store_to_load,
    };

    for (enum chain_link link = 0; link < LINK_COUNT; link++) {
        double typical = typical_latencies[link] * model->cycle;

        model->links[link] = measured[link] ? rate_or(model, measured[link], typical) : typical;
    }
}

static void set_level(const struct roofs *roofs, enum outer_level level,
                      struct machine_model *model)
{
    static const double latency_cycles[] = { 14, 55, 300 }, line_cycles[] = { 2, 6, 16 };
    static const double overlap[] = { 6, 8, 10 };
    const struct level_rates *rates = &roofs_rates(roofs)->levels[roof_levels[level]];
    struct level_model *times = &model->levels[level];
    double line = line_at_roof(roofs, roof_levels[level], 1);

    if (isnan(line))
        line = line_cycles[level] * model->cycle;
    times->latency = rate_or(model, &rates->load_latency, latency_cycles[level] * model->cycle);
    times->random_load = rate_or(model, &rates->random_load, times->latency / overlap[level]);
    times->line_read = rate_or(model, &rates->line_read, 0.75 * line);
    times->line_write = rate_or(model, &rates->line_write, 1.5 * line);
    times->strided_line = rate_or(model, &rates->strided_line, line);
    times->page_strided_line = rate_or(model, &rates->page_strided_line, times->random_load);
}

static void set_penalties(const struct machine_rates *rates, struct machine_model *model)
{
    /* A subnormal costs nothing on some cores, and this much on others. The time that is left over
     * then tells which. */
    const double assist = 150 * model->cycle;

    model->line_streamed =
        rate_or(model, &rates->line_streamed, model->levels[OUTER_DRAM].line_read);
    model->branch_miss = rate_or(model, &rates->branch_miss, 16 * model->cycle);
    model->shared_line = rate_or(model, &rates->shared_line, 180 * model->cycle);
    model->shared_store = rate_or(model, &rates->shared_store, 20 * model->cycle);
    model->subnormal_add = rate_or(model, &rates->subnormal_add, 0);
    model->subnormal_multiply = rate_or(model, &rates->subnormal_multiply, assist);
    model->subnormal_divide = rate_or(model, &rates->subnormal_divide, assist);
}

bool machine_model_make(const struct roofs *roofs, struct machine_model *model)
{
    static const double typical_capacity[] = { MIB / 32, MIB, 16 * MIB };
    const struct machine_rates *rates = roofs_rates(roofs);
    const struct roof *roof = single_roof(roofs);

    *model = (struct machine_model){ .lacks_rates = isnan(rates->cycle.value) };
    if (!roof && model->lacks_rates)
        return false;
    model->cycle =
        rate_or(model, &rates->cycle,
                roof && roof->frequency_hz > 0 ? 1 / roof->frequency_hz : TYPICAL_CYCLE_S);
    model->instruction = rate_or(model, &rates->instruction, model->cycle / 4);
    model->taken_branch = rate_or(model, &rates->taken_branch, model->cycle);
    model->gather_element = rate_or(model, &rates->gather_element, 1.5 * model->cycle);
    model->integer_load = rate_or(model, &rates->integer_load, model->cycle / 2);
    model->integer_store = rate_or(model, &rates->integer_store, model->cycle);
    model->widest = widest_of(rates, roof);
    model->has_separate_adders =
        !roof || roof->compute.highest.rate > 1.2 * roof->compute.usual.rate;
    set_operations(rates, roof, model);
    set_links(rates, model);
    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++)
        set_level(roofs, level, model);
    set_penalties(rates, model);
    for (size_t level = 0; level <= PRIVATE_LEVELS; level++)
        model->capacity[level] = rate_or(model, &rates->capacity[level], typical_capacity[level]);
    return true;
}
