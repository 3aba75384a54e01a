#include "common/points/missing_counts.h"

#include "common/base/array.h"
#include "common/base/text.h"

static char *word_dropped(const struct event_set *set, uint32_t passes)
{
    const char *names[EVENT_MAX + 1] = { 0 };
    size_t count = 0;

    for (size_t i = 0; i < set->count; i++) {
        if (set->events[i].pass >= passes)
            names[count++] = set->events[i].name;
    }
    char *list = count ? text_join(names, ", ") : NULL;
    const char *remedy = "narrow the events with --isa and --data-type, or count them all with "
                         "--merge-runs";
    if (passes < set->pass_count)
        remedy = "they belong to a pass of --merge-runs that did not take place";
    else if (passes > 1)
        remedy = "this machine cannot count them";
    char *text =
        list ? text_format("these events do not fit the hardware counters and were dropped: "
                           "%s; %s",
                           list, remedy)
             : NULL;
    free(list);
    return text;
}

void warn_of_dropped_events(const struct run *run, uint32_t passes, struct warnings *warnings)
{
    for (size_t i = 0; i < run->process_count; i++) {
        char *text = word_dropped(run->processes[i]->info.events, passes);

        for (size_t j = 0; text && j < warnings->count; j++) {
            if (strcmp(text, warnings->items[j]) == 0) {
                free(text);
                text = NULL;
            }
        }
        warnings_add(warnings, text);
    }
}

static const char *why_metric_is_missing(const char *backend, uint32_t quality)
{
    if (strcmp(backend, "papi") != 0 && strcmp(backend, "perf") != 0)
        return "it needs hardware counters, or --backend dbi on a machine that reports its caches";
    if (quality & QUALITY_BYTES_RANGE)
        return "the bytes are known only as a range; give one --isa, and --data-type";
    return "its events were not all counted";
}

uint32_t warn_of_missing_metrics(uint32_t metrics, const struct points *points, const char *backend,
                                 struct warnings *warnings)
{
    uint32_t present = 0, quality = 0;

    for (size_t i = 0; metrics && i < points->count; i++)
        quality |= points->items[i].quality;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        for (size_t i = 0; i < points->count; i++) {
            if (cache_traffic_gives(&points->items[i].traffic, metric))
                present |= metrics & 1U << metric;
        }
        if (metrics & ~present & 1U << metric)
            warnings_add(warnings, text_format("the metric %s is missing: %s", metric_names[metric],
                                               why_metric_is_missing(backend, quality)));
    }
    if (present && (quality & QUALITY_MISSES_LOW))
        warnings_add(warnings,
                     strdup("this CPU's miss events leave out prefetches, so a stream from memory "
                            "seems to hit in L1; take the share of L1 and the line utilization for "
                            "upper bounds"));
    return present;
}

/* By the first such event. Later ones are corrections, which may well stay at zero. */
static bool counts_accesses(const struct kept_info *process)
{
    for (size_t i = 0; i < process->events->count; i++) {
        const struct event *event = &process->events->events[i];

        if (event->role == EVENT_ACCESSES)
            return event->pass == process->pass;
    }
    return false;
}

void discard_dead_counters(struct run *run, struct warnings *warnings)
{
    bool any_dead = false;

    /* A labelled run has the rows of a process together. */
    for (size_t first = 0, end = 0; first < run->row_count; first = end) {
        struct run_process *process = run->rows[first]->process;
        uint64_t any_count = 0;

        for (; end < run->row_count && run->rows[end]->process == process; end++) {
            for (size_t i = 0; i < process->info.events->count; i++)
                any_count |= run->rows[end]->row.totals.events[i];
        }
        if (any_count || !counts_accesses(&process->info))
            continue;
        any_dead = true;
        for (size_t i = first; i < end; i++)
            run->rows[i]->row.totals.uncounted_ns = run->rows[i]->row.totals.time_ns;
    }
    if (any_dead)
        warnings_add(warnings,
                     strdup("the hardware counters of a process stayed at zero, so it has "
                            "no counts; 'carm doctor' checks them"));
}
