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

static struct side side_of_mark(const struct marks *marks, size_t index)
{
    const struct mark *mark = &marks->items[index];

    return (struct side){ .is_present = true,
                          .index = index,
                          .values = { mark->seconds, mark->flops, mark->bytes, mark->intensity },
                          .flops_per_second = mark->flops_per_second,
                          .quality = mark->quality };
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

static struct side side_of_run(const struct marks *marks)
{
    struct side side = side_of_totals(marks->total_s, marks->total_flops, marks->total_bytes);

    for (size_t i = 0; i < marks->count; i++)
        side.quality |= marks->items[i].quality & ~QUALITY_FEW_SAMPLES;
    /* Hardware counters give the run totals that its functions lack. */
    if (!isnan(marks->total_flops))
        side.quality &= ~QUALITY_FLOPS_MISSING;
    if (!isnan(marks->total_bytes))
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
    return COMPARE(seconds_moved(right), seconds_moved(left)) ?: compare_names(left, right);
}

static void pair_by_name(struct comparison *comparison)
{
    const struct compared_run *base = &comparison->base, *next = &comparison->next;
    struct change *changes = comparison->changes;
    size_t count = 0;

    for (size_t i = 0; i < base->marks->count; i++)
        changes[count++] = (struct change){ mark_name(&base->marks->items[i], base->run->name),
                                            side_of_mark(base->marks, i), absent };
    for (size_t i = 0; i < next->marks->count; i++)
        changes[count++] = (struct change){ mark_name(&next->marks->items[i], next->run->name),
                                            absent, side_of_mark(next->marks, i) };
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
    if (total->quality & QUALITY_TIME_INFLATED)
        warnings_add(warnings, text_format("measuring inflated some times of the %s run; profile "
                                           "with --merge-runs for native ones",
                                           which));
}

static void warn_of_differences(struct comparison *comparison)
{
    const struct stored_run *base = comparison->base.run, *next = comparison->next.run;
    struct warnings *warnings = &comparison->warnings;

    if (strcmp(comparison->base.machine, comparison->next.machine) != 0)
        warnings_add(warnings,
                     text_format("the runs are from different machines, %s and %s, so a change in "
                                 "time need not come from the program",
                                 comparison->base.machine, comparison->next.machine));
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
        .total = { WHOLE_RUN_NAME, side_of_run(base.marks), side_of_run(next.marks) },
        .changes = calloc(base.marks->count + next.marks->count + 1, sizeof(struct change)),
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
    return !change->base.is_present ? "added" : change->next.is_present ? "kept" : "removed";
}

static void put_side(json_object *parent, const char *key, const struct side *side, bool has_index)
{
    json_object *object = side->is_present ? json_put(parent, key, json_object_new_object()) : NULL;

    if (has_index)
        json_put_count(object, "index", side->index);
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        json_put_real(object, quantity_names[quantity], side->values[quantity]);
    json_put_real(object, "gflops", side->flops_per_second / 1e9);
    json_put(object, "quality", quality_to_json(side->quality));
}

static json_object *change_to_json(const struct change *change, bool has_index)
{
    json_object *object = json_object_new_object();

    json_put_text(object, "name", change->name);
    json_put_text(object, "status", change_status(change));
    put_side(object, "base", &change->base, has_index);
    put_side(object, "new", &change->next, has_index);
    json_object *growth = json_put(object, "growth", json_object_new_object());
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        json_put_real(growth, quantity_names[quantity], change_growth(change, quantity));
    return object;
}

json_object *comparison_to_json(const struct comparison *comparison)
{
    json_object *object = json_object_new_object();

    json_put_text(json_put(object, "base", stored_run_to_json(comparison->base.run)), "machine",
                  comparison->base.machine);
    json_put_text(json_put(object, "new", stored_run_to_json(comparison->next.run)), "machine",
                  comparison->next.machine);
    json_put(object, "total", change_to_json(&comparison->total, false));
    json_object *changes = json_put(object, "changes", json_object_new_array());
    for (size_t i = 0; i < comparison->count; i++)
        json_put(changes, NULL, change_to_json(&comparison->changes[i], true));
    json_object *warnings = json_put(object, "warnings", json_object_new_array());
    for (size_t i = 0; i < comparison->warnings.count; i++)
        json_put_text(warnings, NULL, comparison->warnings.items[i]);
    return object;
}
