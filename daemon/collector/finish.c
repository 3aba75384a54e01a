#include "daemon/collector/finish.h"

#include <dirent.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/files/folder.h"
#include "common/points/code_points.h"
#include "common/points/missing_counts.h"
#include "common/run/folding.h"
#include "common/run/idle_launchers.h"
#include "common/run/labels.h"
#include "common/store/store.h"
#include "daemon/collector/live_view.h"
#include "daemon/collector/record_id.h"
#include "daemon/collector/summary.h"
#include "daemon/collector/symbols/call_names.h"
#include "daemon/collector/timeline_file.h"

static char *word_mismatch(const struct run_row *row)
{
    return text_format("the passes of --merge-runs differ: region '%s' has %" PRIu64
                       " call%s on rank %u, thread %u of pass %u, and no match in another. The "
                       "points shown are the first pass's; make the command repeat its ranks, "
                       "threads and regions exactly, or leave out --merge-runs",
                       row->row.name, row->row.calls, row->row.calls == 1 ? "" : "s",
                       row->process->rank, row->thread, row->process->info.pass + 1);
}

static int make_points(struct live_run *live, struct lookup_process *lookups,
                       struct run_metadata *metadata, struct merged_rows *merged, struct view *view,
                       struct run_report *report)
{
    places_warn(&live->places, &live->run, &report->warnings);
    int result = run_label(&live->run);
    if (result)
        return result;
    run_drop_launchers(&live->run);
    run_fold_unplaced_code(&live->run);
    if (name_calls(&live->run, &live->places, lookups))
        call_graph_clear(&live->run.call_graph);
    discard_dead_counters(&live->run, &report->warnings);
    warn_of_dropped_events(&live->run, metadata->ending.passes, &report->warnings);
    result = merged_rows_from_run(&live->run, metadata->ending.passes, merged);
    if (result == 0)
        result = view_make(merged, metadata->aggregation, metadata->app_name, view);
    struct job_extent extent = merged_rows_extent(merged);
    metadata->ranks = extent.ranks;
    metadata->threads = extent.threads;
    metadata->threads_per_rank = extent.threads_per_rank;
    const struct kept_info *leader = live_run_leading_process(live);
    if (leader && event_set_is_simulated(leader->events) && merged->passes == 1)
        warnings_add(&report->warnings,
                     strdup("simulating the caches slowed the program several times over, so its "
                            "times and rates are useless; add --merge-runs to take them from a "
                            "native pass"));
    if (merged->unmatched)
        report->failure = word_mismatch(merged->unmatched);
    report->metrics = metadata->metrics = warn_of_missing_metrics(
        live->request.metrics, &view->points, report->backend, &report->warnings);
    return result;
}

/* The raw rows of a record that has been replaced would contradict the new one. A collector that
 * was killed has also left the file that it was writing. */
static void remove_earlier_rows(const struct live_run *live, const char *folder, const char *id)
{
    char *path = text_format("%s/runs/%s.jsonl", folder, id);

    if (!path)
        return;
    unlink(path);
    *strrchr(path, '/') = '\0';
    DIR *runs = live->was_recovered ? opendir(path) : NULL;
    for (const struct dirent *entry; runs && (entry = readdir(runs));) {
        if (text_starts_with(entry->d_name, id) && strstr(entry->d_name, ".partial"))
            unlinkat(dirfd(runs), entry->d_name, 0);
    }
    if (runs)
        closedir(runs);
    free(path);
}

/* The record goes first: it is small, and a large run's raw rows take seconds. Those are stored
 * even without a record, since points can be made from them again. */
static int write_files(const struct live_run *live, const struct run_metadata *metadata,
                       const struct points *points, const char *folder, struct run_report *report)
{
    char *path = text_format("%s/applications.jsonl", folder);
    int machine_result = store_machine(folder, live_run_hardware(live, NULL));
    int record_result = path ? 0 : -ENOMEM;

    if (path && !report->failure)
        record_result = store_record(path, metadata, points);
    if (record_result == 0 && !report->failure) {
        report->path = strdup(path);
        remove_earlier_rows(live, folder, metadata->run_id);
    }
    free(path);
    int rows_result = store_raw_rows(folder, metadata, &live->run);
    if (record_result)
        return record_result;
    if (rows_result)
        return rows_result;
    /* The timeline has the first pass alone, whose times are not those of merged points. */
    if (machine_result == 0 && metadata->ending.passes == 1)
        return timeline_store(&live->timeline, folder, metadata->run_id);
    return machine_result;
}

static enum finish_result store(struct live_run *live, struct run_metadata *metadata,
                                const struct points *points, const char *folder,
                                struct run_report *report)
{
    uint64_t id;
    int result = record_id_choose(live, folder, &id);

    if (result == -EEXIST)
        return FINISH_STORED_BEFORE;
    if (result == 0) {
        /* Whoever goes on after a fault, with more rows perhaps, must take the same id. */
        live->request.record_id = id;
        journal_append_if_room(&live->journal, &(struct message){ .type = MESSAGE_OPEN_RUN,
                                                                  .request = live->request });
        snprintf(metadata->run_id, sizeof(metadata->run_id), RUN_ID_FORMAT, id);
        result = results_make_folder(folder);
    }
    if (result == 0)
        result = write_files(live, metadata, points, folder, report);
    if (result && !report->failure)
        report->failure =
            text_format("cannot store the %s in %s: %s; free some space there and run 'carm "
                        "import', or choose another folder with --output-dir",
                        report->path ? "raw rows" : "result", folder, strerror(-result));
    return result ? FINISH_NOT_STORED : FINISH_STORED;
}

void live_run_prepare_finish(struct live_run *live, struct run_report *report)
{
    struct kept_info *leader = live_run_leading_process(live);

    *report = (struct run_report){
        .processes = run_count_real_processes(&live->run),
        .aggregation = live->request.aggregation,
        .backend = leader ? leader->source : "",
        .backend_reason = leader ? leader->source_reason : "",
    };
    run_keep_only_regions_if_any(&live->run);
    /* A large run's last step is not worth the wait. */
    if (live->timeline.region_count && !live_run_is_large(live))
        live_run_extend_timeline(live);
    live->is_finishing = true;
}

static bool assess(struct live_run *live, const struct run_closing *closing,
                   struct warnings *warnings)
{
    struct run_ending ending = closing->ending;

    ending.host = live->request.launcher_host;
    bool complete = run_assess(&live->run, &ending, warnings);
    live_run_hardware(live, warnings);
    for (size_t i = 0; i < closing->warnings.count; i++)
        warnings_add(warnings, strdup(closing->warnings.items[i]));
    if (live->lost_rows)
        warnings_add(warnings,
                     strdup("carmd ran out of memory and left out some regions; start it with a "
                            "larger --max-memory, and it takes in what was spooled"));
    if (live->had_damaged_journal)
        warnings_add(warnings, text_format("the run's journal is damaged, so what came after the "
                                           "damage may be missing; it is kept as %s.damaged",
                                           live->journal.stem));
    bool lacks_rows = live->lost_rows || live->had_damaged_journal;
    for (size_t i = 0; lacks_rows && i < live->run.row_count; i++)
        live->run.rows[i]->row.incomplete = true;
    return complete && !lacks_rows && closing->warnings.count == 0;
}

enum finish_result live_run_finish(struct live_run *live, const struct run_closing *closing,
                                   const char *results_dir, struct lookup_process *lookups,
                                   struct run_report *report)
{
    struct run_request *request = &live->request;
    bool complete = assess(live, closing, &report->warnings);
    enum finish_result result = FINISH_NOTHING_TO_STORE;

    if (live->run.row_count == 0)
        return result;
    live_run_return_free_memory(live);
    struct run_metadata metadata = {
        .app_name = request->app_name,
        .command = request->command,
        .date = request->date,
        .backend = report->backend,
        .aggregation = request->aggregation,
        .ending = closing->ending,
        .complete = complete,
        .row_kind = run_row_kind(&live->run),
    };
    struct merged_rows merged = { 0 };
    struct view view = view_empty(request->aggregation);
    bool has_points = make_points(live, lookups, &metadata, &merged, &view, report) == 0;
    /* Only now is it known which processes were launchers, whose machines do not count. */
    struct machine_name derived;
    char *folder = text_format("%s/%s", results_dir, live_run_machine(live, &derived));
    if ((!has_points || !folder) && !report->failure)
        report->failure = strdup("carmd ran out of memory while it aggregated the run");
    metadata.warnings = report->warnings;
    if (folder && closing->fate == RUN_STORE)
        result = store(live, &metadata, &view.points, folder, report);
    if (!has_points || !folder)
        result = FINISH_NOT_STORED;
    summary_fill(report, &view, &merged, request->app_name, folder);
    free(merged.items);
    free(folder);
    return result;
}

void run_report_free(struct run_report *report)
{
    free(report->failure);
    free(report->path);
    warnings_free(&report->warnings);
    summary_clear(report);
}
