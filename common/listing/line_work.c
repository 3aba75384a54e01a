#include "common/listing/line_work.h"

#include <math.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/listing/control_flow.h"
#include "common/measurement/derive.h"

/* A loop that is entered in its middle, or left there, runs a part of one more iteration. */
#define COUNTED_TOLERANCE 0.005

/* Each instruction of a loop is taken to have this many samples more than it got. Otherwise a
 * quick branch that no sample met would seem never to run. */
#define PRIOR_SAMPLES 0.25

/* A loop can have code behind its last branch and sample. */
enum { LOOP_TAIL_BYTES = 8192, FUNCTION_BYTES_MAX = 1 << 20 };

struct step {
    struct instruction_facts facts;
    const struct site_work *site;
    size_t site_length; /* in instructions */
    double frequency;   /* its block's samples, for each of its instructions */
};

static void weigh_blocks(const struct control_flow *flow, const struct hot_spots *spots,
                         struct step *steps)
{
    for (size_t i = 0; i < spots->count; i++)
        steps[control_flow_index(flow, spots->items[i].address)].frequency +=
            spots->items[i].own_share * (double)spots->samples;
    for (size_t first = 0, end = 0; first < flow->count; first = end) {
        double samples = 0;

        do
            samples += steps[end++].frequency;
        while (end < flow->count && !flow->steps[end].starts_block);
        for (size_t i = first; i < end; i++) {
            bool is_in_loop = steps[i].site && steps[i].site->loop;

            steps[i].frequency = samples / (double)(end - first) + (is_in_loop ? PRIOR_SAMPLES : 0);
        }
    }
}

/* An instruction belongs to the smallest loop around it. */
static void claim_steps(struct control_flow *flow, const struct site_work *site, struct step *steps)
{
    size_t length = site->loop ? control_flow_find_loop(flow, site->loop) : SIZE_MAX;

    for (size_t i = 0; i < flow->count; i++) {
        if ((site->loop && !flow->steps[i].is_in_loop) ||
            (steps[i].site && steps[i].site_length <= length))
            continue;
        steps[i].site = site;
        steps[i].site_length = length;
    }
}

/* Of one measure, over the instructions of a site. */
struct weights {
    double once, by_frequency;
};

static bool agrees(double counted, double expected)
{
    return fabs(counted - expected) <= COUNTED_TOLERANCE * counted;
}

static double part_of(double total, struct weights all, unsigned own, double frequency)
{
    if (all.by_frequency > 0)
        return total * own * frequency / all.by_frequency;
    return all.once > 0 ? total * own / all.once : 0;
}

static int share_out(const struct disassembly *code, const struct step *steps,
                     const struct site_work *site, struct line_works *works)
{
    struct weights flops = { 0 }, bytes = { 0 };

    for (const struct step *step = steps; step < steps + code->count; step++) {
        if (step->site != site)
            continue;
        flops.once += step->facts.flops;
        flops.by_frequency += step->facts.flops * step->frequency;
        bytes.once += step->facts.bytes;
        bytes.by_frequency += step->facts.bytes * step->frequency;
    }
    bool is_counted = site->iterations > 0 &&
                      agrees(site->iterated_flops, flops.once * site->iterations) &&
                      agrees(site->iterated_bytes, bytes.once * site->iterations);
    if (is_counted)
        flops.by_frequency = bytes.by_frequency = 0;
    for (size_t i = 0; i < code->count; i++) {
        const struct step *step = &steps[i];
        struct line_work work = {
            .flops = part_of(site->flops, flops, step->facts.flops, step->frequency),
            .bytes = part_of(site->bytes, bytes, step->facts.bytes, step->frequency),
            .is_apportioned = !is_counted,
        };

        if (step->site != site || !code->items[i].line || !(work.flops + work.bytes > 0))
            continue;
        work.line = strdup(code->items[i].line);
        if (!work.line || ARRAY_APPEND(works->items, works->count, work)) {
            free(work.line);
            return -ENOMEM;
        }
    }
    return 0;
}

int line_works_add(const struct disassembly *code, const struct site_work *sites, size_t site_count,
                   const struct hot_spots *spots, struct line_works *works)
{
    struct control_flow flow;
    int result = control_flow_make(code, &flow);
    struct step *steps = result ? NULL : calloc(code->count + 1, sizeof(*steps));

    if (!steps) {
        free(flow.steps);
        return -ENOMEM;
    }
    for (size_t i = 0; i < code->count; i++)
        steps[i].facts = flow.steps[i].facts;
    for (size_t i = 0; i < site_count; i++)
        claim_steps(&flow, &sites[i], steps);
    weigh_blocks(&flow, spots, steps);
    for (size_t i = 0; result == 0 && i < site_count; i++)
        result = share_out(code, steps, &sites[i], works);
    free(steps);
    free(flow.steps);
    return result;
}

struct site_works {
    struct site_work *items;
    size_t count;
};

static int add_row(const struct run_row *row, const struct site *site, struct site_works *sites)
{
    const struct derived derived = derive(row->process->info.events, row->row.totals.events, 1);
    size_t index = 0;

    while (index < sites->count && (sites->items[index].function != site->function ||
                                    sites->items[index].loop != site->loop))
        index++;
    if (index == sites->count &&
        ARRAY_APPEND(sites->items, sites->count,
                     ((struct site_work){ .function = site->function, .loop = site->loop })))
        return -ENOMEM;
    struct site_work *sum = &sites->items[index];
    sum->flops += derived.flops;
    sum->bytes += derived.bytes;
    if (row->row.evidence) {
        sum->iterations += (double)row->row.evidence->operations[CLASS_ITERATION];
        sum->iterated_flops += derived.flops;
        sum->iterated_bytes += derived.bytes;
    }
    return 0;
}

static int compare_functions(const void *left, const void *right)
{
    const struct site_work *a = left, *b = right;

    return COMPARE(a->function, b->function);
}

static int sum_sites(const struct run *run, const struct code_place *function,
                     struct site_works *sites)
{
    struct site site;

    for (size_t i = 0; i < run->row_count; i++) {
        const struct run_row *row = run->rows[i];
        const struct kept_info *process = &row->process->info;

        if (!row->place || process->pass != 0 || strcmp(process->source, "dbi") != 0 ||
            !code_place_is_in(row->place, function) || !site_parse(row->row.name, &site))
            continue;
        if (add_row(row, &site, sites))
            return -ENOMEM;
    }
    if (sites->count)
        qsort(sites->items, sites->count, sizeof(*sites->items), compare_functions);
    return 0;
}

/* Past the last loop or sample of the part that ends before `limit`; 0 if it has no sample. */
static uint64_t end_of_part(const struct site_work *sites, size_t count,
                            const struct hot_spots *spots, uint64_t limit)
{
    uint64_t last = 0;

    limit = MIN(limit, (uint64_t)sites->function + FUNCTION_BYTES_MAX);
    for (size_t i = 0; i < spots->count; i++) {
        if (spots->items[i].address >= sites->function && spots->items[i].address < limit)
            last = spots->items[i].address;
    }
    for (size_t i = 0; last && i < count; i++)
        last = MAX(last, sites[i].loop);
    return last ? MIN(last + LOOP_TAIL_BYTES, limit) : 0;
}

/* A compiler can split a function, or make copies of it. */
int line_works_find(const struct run *run, const struct code_place *function,
                    const struct hot_spots *spots, struct line_works *works)
{
    struct site_works sites = { 0 };
    int result = sum_sites(run, function, &sites);

    *works = (struct line_works){ 0 };
    for (size_t first = 0, end = 0; result == 0 && first < sites.count; first = end) {
        const struct site_work *part = &sites.items[first];
        struct disassembly code;

        while (end < sites.count && sites.items[end].function == part->function)
            end++;
        uint64_t limit = end < sites.count ? sites.items[end].function : UINT32_MAX;
        uint64_t end_address = end_of_part(part, end - first, spots, limit);
        if (end_address == 0)
            continue;
        result = disassemble(spots->path, part->function, end_address, DISASSEMBLY_TO_COUNT, &code);
        if (result == 0)
            result = line_works_add(&code, part, end - first, spots, works);
        disassembly_clear(&code);
    }
    free(sites.items);
    return result == -ENOMEM ? result : 0;
}

void line_works_clear(struct line_works *works)
{
    for (size_t i = 0; i < works->count; i++)
        free(works->items[i].line);
    free(works->items);
    *works = (struct line_works){ 0 };
}
