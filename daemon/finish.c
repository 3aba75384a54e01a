#include "daemon/finish.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/machine/name.h"
#include "common/model/labels.h"
#include "common/results/folder.h"
#include "common/results/store.h"

enum { SLOWEST_REGIONS_MAX = 15 };

/* Processes can differ in their backend. The run is named after one that counts, if any does. */
static void name_backend(const struct run *run, struct run_report *report)
{
    struct process_info *chosen = NULL;

    for (size_t i = 0; i < run->process_count; i++) {
        struct process_info *info = &run->processes[i]->info;

        if (info->pass == PASS_COUNTED && (!chosen || info->events.count > chosen->events.count))
            chosen = info;
    }
    report->backend = chosen ? chosen->source : "";
    report->backend_reason = chosen ? chosen->source_reason : "";
}

static int compare_slowest_first(const void *left, const void *right)
{
    const struct point *a = left, *b = right;

    return COMPARE(b->runtime_s, a->runtime_s) ?: strcmp(a->label, b->label);
}

static int find_slowest_regions(struct samples *samples, struct run_report *report)
{
    struct points *regions = &report->slowest_regions;
    int result = aggregate(samples, AGGREGATE_REGION_MERGED, "", regions);

    if (result)
        return result;
    report->region_count = regions->count;
    qsort(regions->items, regions->count, sizeof(struct point), compare_slowest_first);
    while (regions->count > SLOWEST_REGIONS_MAX)
        free(regions->items[--regions->count].label);
    return 0;
}

static int measure_extent(struct samples *samples, struct run_metadata *metadata, double *total_s)
{
    struct points ranks = { 0 }, global = { 0 };
    int result = aggregate(samples, AGGREGATE_RANK, "", &ranks)
                     ?: aggregate(samples, AGGREGATE_GLOBAL, "", &global);

    for (size_t i = 0; result == 0 && i < ranks.count; i++) {
        metadata->ranks++;
        metadata->threads += ranks.items[i].threads;
        metadata->threads_per_rank = MAX(metadata->threads_per_rank, ranks.items[i].threads);
    }
    *total_s = global.count ? global.items[0].runtime_s : 0;
    points_free(&global);
    points_free(&ranks);
    return result;
}

static char *word_mismatch(const struct run_row *row)
{
    return text_format("the two runs of --merge-runs differ: region '%s' has %" PRIu64
                       " call%s on rank %u, thread %u of the %s run, and no match in the other. "
                       "The points shown are the counted run's; make the command repeat itself "
                       "exactly, or leave out --merge-runs",
                       row->row.name, row->row.calls, row->row.calls == 1 ? "" : "s",
                       row->process->rank, row->thread,
                       row->process->info.pass == PASS_COUNTED ? "counted" : "native");
}

static int make_points(struct live_run *live, struct run_metadata *metadata,
                       struct run_report *report)
{
    struct samples samples = { 0 };
    int result = run_label(&live->run)
                     ?: samples_from_run(&live->run, metadata->ending.passes > 1, &samples);

    if (result == 0 && samples.count > 0)
        result = aggregate(&samples, metadata->aggregation, metadata->app_name, &report->points)
                     ?: find_slowest_regions(&samples, report)
                        ?: measure_extent(&samples, metadata, &report->total_s);
    if (samples.unmatched)
        report->failure = word_mismatch(samples.unmatched);
    free(samples.items);
    return result;
}

/* The raw rows go first, and even without a record: points can be made from them again. */
static void store(const struct live_run *live, const struct run_metadata *metadata,
                  const char *results_dir, struct run_report *report)
{
    const char *chosen = live->request.machine_name;
    struct machine_name derived;

    machine_name_derive(&live->request.machine, &derived);
    char *folder = text_format("%s/%s", results_dir, *chosen ? chosen : derived.folder);
    char *path = folder ? text_format("%s/applications.jsonl", folder) : NULL;
    int result = path ? results_make_folder(folder) : -ENOMEM;

    if (result == 0) {
        int side_files = store_raw_rows(folder, metadata, &live->run)
                             ?: store_machine(folder, &live->request.machine);

        if (!report->failure)
            result = store_record(path, metadata, &report->points);
        if (result == 0 && !report->failure)
            report->path = strdup(path);
        result = result ? result : side_files;
    }
    if (result && !report->failure)
        report->failure = text_format("cannot store the %s in %s: %s; free some space there, or "
                                      "choose another folder with --output-dir",
                                      report->path ? "raw rows" : "result",
                                      folder ? folder : results_dir, strerror(-result));
    free(path);
    free(folder);
}

void live_run_finish(struct live_run *live, const struct run_closing *closing,
                     const char *results_dir, struct run_report *report)
{
    const struct run_request *request = &live->request;

    *report = (struct run_report){ .processes = live->run.process_count };
    name_backend(&live->run, report);
    bool complete = run_assess(&live->run, &closing->ending, &report->warnings);
    for (size_t i = 0; i < closing->warnings.count; i++)
        warnings_add(&report->warnings, strdup(closing->warnings.items[i]));
    if (live->lost_rows)
        warnings_add(&report->warnings, strdup("carmd ran out of memory and lost some regions"));

    struct run_metadata metadata = {
        .app_name = request->app_name,
        .command = request->command,
        .date = request->date,
        .backend = report->backend,
        .aggregation = request->aggregation,
        .ending = closing->ending,
        .complete = complete && !live->lost_rows && closing->warnings.count == 0,
        .warnings = report->warnings,
    };
    snprintf(metadata.run_id, sizeof(metadata.run_id), "%016" PRIx64, request->run_id);
    if (make_points(live, &metadata, report) != 0 && !report->failure)
        report->failure = strdup("carmd ran out of memory while it aggregated the run");
    if (live->run.row_count > 0)
        store(live, &metadata, results_dir, report);
}

void run_report_free(struct run_report *report)
{
    free(report->failure);
    free(report->path);
    warnings_free(&report->warnings);
    points_free(&report->points);
    points_free(&report->slowest_regions);
}
