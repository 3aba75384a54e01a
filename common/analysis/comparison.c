#include "common/analysis/comparison.h"

#include "common/base/array.h"
#include "common/base/text.h"

const char *const quantity_names[] = { "seconds", "flops", "bytes", "intensity" };

static const struct side absent = { .values = { NAN, NAN, NAN, NAN }, .flops_per_second = NAN };

static struct side side_of_totals(double seconds, double flops, double bytes)
{
    return (struct side){ .is_present = true,
                          .values = { seconds, flops, bytes, point_ratio(flops, bytes) },
                          .flops_per_second = point_ratio(flops, seconds) };
}

static struct side side_of_point(const struct points *points, size_t index)
{
    const struct point *point = &points->items[index];

    return (struct side){
        .is_present = true,
        .index = index,
        .values = { point->runtime_s, point->flops, point->bytes, point->intensity },
        .flops_per_second = point->flops_per_second,
        .quality = point->quality,
    };
}

/* Only the calls of one region on one thread share a label, so their times add up too. */
static struct side sum_of(struct side a, struct side b)
{
    if (!a.is_present || !b.is_present)
        return a.is_present ? a : b;
    struct side sum = side_of_totals(a.values[QUANTITY_SECONDS] + b.values[QUANTITY_SECONDS],
                                     a.values[QUANTITY_FLOPS] + b.values[QUANTITY_FLOPS],
                                     a.values[QUANTITY_BYTES] + b.values[QUANTITY_BYTES]);
    sum.index = a.index < b.index ? a.index : b.index;
    sum.quality = a.quality | b.quality;
    return sum;
}

static struct side side_of_run(const struct view *view)
{
    struct side side = side_of_totals(view->total_s, view->total_flops, view->total_bytes);

    for (size_t i = 0; i < view->points.count; i++)
        side.quality |= view->points.items[i].quality & ~QUALITY_FEW_SAMPLES;
    /* Hardware counters give the run totals that its functions lack. */
    if (!isnan(view->total_flops))
        side.quality &= ~QUALITY_FLOPS_MISSING;
    if (!isnan(view->total_bytes))
        side.quality &= ~QUALITY_BYTES_MISSING;
    return side;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct change *)left)->name, ((const struct change *)right)->name);
}

static double seconds_moved(const struct change *change)
{
    return fabs(fmax(change->next.values[QUANTITY_SECONDS], 0) -
                fmax(change->base.values[QUANTITY_SECONDS], 0));
}

static int compare_largest_first(const void *left, const void *right)
{
    int order = COMPARE(seconds_moved(right), seconds_moved(left));

    return order ? order : compare_names(left, right);
}

static void pair_by_name(struct comparison *comparison)
{
    const struct points *base = &comparison->base.view->points;
    const struct points *next = &comparison->next.view->points;
    struct change *changes = comparison->changes;
    size_t count = 0;

    for (size_t i = 0; i < base->count; i++)
        changes[count++] = (struct change){ base->items[i].name, side_of_point(base, i), absent };
    for (size_t i = 0; i < next->count; i++)
        changes[count++] = (struct change){ next->items[i].name, absent, side_of_point(next, i) };
    qsort(changes, count, sizeof(*changes), compare_names);
    for (size_t i = 0; i < count; i++) {
        struct change *last = comparison->count ? &changes[comparison->count - 1] : NULL;

        if (last && compare_names(last, &changes[i]) == 0) {
            last->base = sum_of(last->base, changes[i].base);
            last->next = sum_of(last->next, changes[i].next);
        } else {
            changes[comparison->count++] = changes[i];
        }
    }
    qsort(changes, comparison->count, sizeof(*changes), compare_largest_first);
}

static void warn_of_run(struct warnings *warnings, const char *which, const struct stored_run *run,
                        const struct side *total)
{
    if (run->exit_status)
        warnings_add(warnings, text_format("the %s run's command failed with status %d, so it may "
                                           "have done less work; profile it again",
                                           which, run->exit_status));
    else if (run->is_incomplete)
        warnings_add(warnings, text_format("part of the %s run's work was not measured; 'carm "
                                           "report %s' says why",
                                           which, run->id));
    if (*run->flaw)
        warnings_add(warnings, text_format("in the %s run's record, %s", which, run->flaw));
    if (total->quality & QUALITY_TIME_INFLATED)
        warnings_add(warnings, text_format("measuring inflated some times of the %s run; profile "
                                           "with --merge-runs for native ones",
                                           which));
}

static void warn_of_differences(struct comparison *comparison)
{
    const struct stored_run *base = comparison->base.run, *next = comparison->next.run;
    struct warnings *warnings = &comparison->warnings;

    if (strcmp(base->machine, next->machine) != 0)
        warnings_add(warnings,
                     text_format("the runs are from different machines, %s and %s, so a change in "
                                 "time need not come from the program",
                                 base->machine, next->machine));
    if (strcmp(base->method, next->method) != 0)
        warnings_add(warnings,
                     text_format("the runs had different backends, '%s' and '%s', which count "
                                 "differently; profile both with the same --backend",
                                 base->method, next->method));
    if (base->threads > 0 && next->threads > 0 && base->threads != next->threads)
        warnings_add(warnings,
                     text_format("the runs had different numbers of threads, %.0f and %.0f",
                                 base->threads, next->threads));
    warn_of_run(warnings, "base", base, &comparison->total.base);
    warn_of_run(warnings, "new", next, &comparison->total.next);
}

int comparison_make(struct compared_run base, struct compared_run next,
                    struct comparison *comparison)
{
    *comparison = (struct comparison){
        .base = base,
        .next = next,
        .total = { WHOLE_RUN_NAME, side_of_run(base.view), side_of_run(next.view) },
        .changes =
            calloc(base.view->points.count + next.view->points.count + 1, sizeof(struct change)),
    };
    if (!comparison->changes)
        return -ENOMEM;
    pair_by_name(comparison);
    warn_of_differences(comparison);
    return 0;
}

void comparison_clear(struct comparison *comparison)
{
    free(comparison->changes);
    warnings_free(&comparison->warnings);
    *comparison = (struct comparison){ 0 };
}

bool comparison_is_of_wholes(const struct comparison *comparison)
{
    return comparison->count == 1 && strcmp(comparison->changes->name, WHOLE_RUN_NAME) == 0;
}

double change_growth(const struct change *change, enum quantity quantity)
{
    double base = change->base.values[quantity], next = change->next.values[quantity];

    return base == next ? 0 : (next - base) / base;
}

const char *change_status(const struct change *change)
{
    if (!change->base.is_present)
        return "added";
    return change->next.is_present ? "kept" : "removed";
}
