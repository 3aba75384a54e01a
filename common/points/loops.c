#include "common/points/loops.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/measurement/derive.h"

enum { LOOPS_MAX = 48 };

/* Of a point's time. */
#define LOOP_SHARE_MIN 0.004

bool row_may_have_evidence(const struct run_row *row)
{
    return row->process->info.rank < EVIDENCE_RANKS_MAX && !row->process->is_launcher;
}

double row_own_seconds(const struct run_row *row)
{
    const struct kept_totals *totals = &row->row.totals;
    uint64_t other_ns = totals->off_cpu_ns + totals->kernel_ns + totals->waiting_ns;

    return (double)(totals->time_ns - MIN(other_ns, totals->time_ns)) / (double)NS_PER_S;
}

static int compare_sites(const void *left, const void *right)
{
    const struct run_row *a = *(struct run_row *const *)left, *b = *(struct run_row *const *)right;

    return a->row.name == b->row.name ? 0 : strcmp(a->row.name, b->row.name);
}

static int compare_longest_first(const void *left, const void *right)
{
    const struct point_loop *a = left, *b = right;
    int order = COMPARE(b->seconds, a->seconds);

    return order ? order : COMPARE(b->bytes, a->bytes);
}

/* The means of all threads, each weighted by its instructions. */
static void merge_values(const struct run_row **rows, size_t count, struct observation *merged)
{
    for (enum observed observed = 0; observed < OBSERVED_COUNT; observed++) {
        enum observed_group group = observed_group_of(observed);
        double sum = 0, instructions = 0;

        for (size_t i = 0; i < count; i++) {
            const struct site_evidence *evidence = rows[i]->row.evidence;

            if (!rows[i]->row.evidence || !observation_knows(&evidence->observation, group))
                continue;
            instructions += (double)instructions_of(evidence->operations);
            sum += evidence->observation.values[observed] *
                   (double)instructions_of(evidence->operations);
        }
        if (instructions > 0) {
            merged->values[observed] = (float)(sum / instructions);
            merged->known_groups |= 1U << group;
        }
    }
}

/* Each culprit is that of the busiest thread that has one. */
static void merge_culprits(const struct run_row **rows, size_t count, struct observation *merged)
{
    uint64_t most[CULPRIT_COUNT] = { 0 };

    for (size_t i = 0; i < count; i++) {
        const struct site_evidence *evidence = rows[i]->row.evidence;

        for (enum culprit_kind kind = 0; rows[i]->row.evidence && kind < CULPRIT_COUNT; kind++) {
            if (!evidence->observation.culprits[kind].address ||
                instructions_of(evidence->operations) <= most[kind])
                continue;
            most[kind] = instructions_of(evidence->operations);
            merged->culprits[kind] = evidence->observation.culprits[kind];
        }
    }
}

static struct derived derive_row(const struct run_row *row)
{
    return derive(row->process->info.events, row->row.totals.events, 1);
}

/* Of the rows of one site. Returns its place, or NULL if it has no evidence. */
static const struct code_place *sum_site(const struct run_row **rows, size_t count,
                                         struct point_loop *loop)
{
    const struct code_place *place = NULL;
    double flops_f32 = 0, flops_f64 = 0;

    for (size_t i = 0; i < count; i++) {
        const struct site_evidence *evidence = rows[i]->row.evidence;

        if (!rows[i]->row.evidence || !rows[i]->place || place_is_only_a_module(rows[i]->place))
            continue;
        const struct derived derived = derive_row(rows[i]);
        place = rows[i]->place;
        loop->seconds += row_own_seconds(rows[i]);
        loop->bytes += derived.bytes;
        flops_f32 += derived.flops_f32;
        flops_f64 += derived.flops_f64;
        loop->evidence.observation.windows += evidence->observation.windows;
        for (enum operation_class kind = 0; kind < CLASS_COUNT; kind++)
            loop->evidence.operations[kind] += evidence->operations[kind];
    }
    loop->precision_bits = flops_f32 > flops_f64 ? 32 : 64;
    return place;
}

static int add_site(const struct run_row **rows, size_t count, double scale,
                    struct point_loops *loops)
{
    struct point_loop loop = { 0 };
    const struct code_place *place = sum_site(rows, count, &loop);

    loop.seconds *= scale;
    if (!place || !(loop.seconds > 0) || loop.seconds < LOOP_SHARE_MIN * loops->seconds)
        return 0;
    merge_values(rows, count, &loop.evidence.observation);
    merge_culprits(rows, count, &loop.evidence.observation);
    if (code_place_copy(place, &loop.place) == 0 &&
        ARRAY_APPEND(loops->items, loops->count, loop) == 0)
        return 0;
    code_place_free(&loop.place);
    return -ENOMEM;
}

/* The rows are sorted by site. */
static void find_main_wait(const struct run_row **rows, size_t count, struct point_loops *loops)
{
    uint64_t all_ns = 0, site_ns = 0;

    for (size_t i = 0; i < count; i++)
        all_ns += rows[i]->row.totals.waiting_ns;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && compare_sites(&rows[i - 1], &rows[i]) != 0)
            site_ns = 0;
        site_ns += rows[i]->row.totals.waiting_ns;
        if (site_ns > all_ns / 2 && rows[i]->place && !place_is_only_a_module(rows[i]->place) &&
            strcmp(rows[i]->row.name, WAITING_SITE_NAME) != 0)
            text_copy(loops->main_wait, sizeof(loops->main_wait), rows[i]->place->function);
    }
}

int point_loops_make(const struct run_row **rows, size_t count, double own_seconds,
                     struct point_loops *loops)
{
    double sampled_s = 0;

    *loops = (struct point_loops){ .seconds = own_seconds };
    for (size_t i = 0; i < count; i++) {
        sampled_s += row_own_seconds(rows[i]);
        loops->bytes += derive_row(rows[i]).bytes;
        loops->instructions += rows[i]->row.instructions;
    }
    if (count)
        qsort(rows, count, sizeof(void *), compare_sites);
    find_main_wait(rows, count, loops);
    if (!(sampled_s > 0))
        return 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_sites(&rows[first], &rows[end]) == 0)
            end++;
        if (add_site(rows + first, end - first, own_seconds / sampled_s, loops))
            return -ENOMEM;
    }
    if (loops->count)
        qsort(loops->items, loops->count, sizeof(*loops->items), compare_longest_first);
    while (loops->count > LOOPS_MAX)
        code_place_free(&loops->items[--loops->count].place);
    return 0;
}

void point_loops_clear(struct point_loops *loops)
{
    for (size_t i = 0; i < loops->count; i++)
        code_place_free(&loops->items[i].place);
    free(loops->items);
    *loops = (struct point_loops){ 0 };
}

static int compare_ids(const void *left, const void *right)
{
    const struct run_row *a = *(struct run_row *const *)left, *b = *(struct run_row *const *)right;
    int order = COMPARE(a->process->info.id, b->process->info.id);

    return order ? order : COMPARE(a->row.id, b->row.id);
}

struct region_index {
    const struct run_row **rows; /* by process and id */
    size_t count;
};

/* NULL if there is none. */
static const struct run_row *parent_of(const struct region_index *index, const struct run_row *row)
{
    const struct run_row key = { .process = row->process, .row.id = row->row.parent };
    const struct run_row *wanted = &key, **found = NULL;

    if (row->row.parent && index->count)
        found = bsearch(&wanted, index->rows, index->count, sizeof(void *), compare_ids);
    return found ? *found : NULL;
}

static bool is_listed(const struct run_row *row, enum row_kind kind)
{
    return row->row.kind == kind && row->process->info.pass == 0 && row_may_have_evidence(row);
}

/* A damaged file can make the paths a circle. */
static int list_owners(const struct region_index *index, const struct run_row *code,
                       struct owned_code **list, size_t *count)
{
    const struct run_row *owner = parent_of(index, code);

    for (size_t depth = 0; owner && depth < REGION_DEPTH_MAX; depth++) {
        if (ARRAY_APPEND(*list, *count, ((struct owned_code){ owner, code })))
            return -ENOMEM;
        owner = parent_of(index, owner);
    }
    return 0;
}

int list_owned_code(const struct run *run, bool by_region, struct owned_code **list, size_t *count)
{
    struct region_index index = { 0 };
    int result = 0;

    *list = NULL;
    *count = 0;
    for (size_t i = 0; by_region && result == 0 && i < run->row_count; i++) {
        if (!is_listed(run->rows[i], ROW_REGION))
            continue;
        result = array_make_room(&index.rows, index.count, sizeof(void *));
        if (result == 0)
            index.rows[index.count++] = run->rows[i];
    }
    if (index.count)
        qsort(index.rows, index.count, sizeof(void *), compare_ids);
    for (size_t i = 0; result == 0 && i < run->row_count; i++) {
        const struct run_row *row = run->rows[i];

        if (is_listed(row, ROW_CODE))
            result = by_region ? list_owners(&index, row, list, count)
                               : ARRAY_APPEND(*list, *count, ((struct owned_code){ row, row }));
    }
    free(index.rows);
    return result;
}
