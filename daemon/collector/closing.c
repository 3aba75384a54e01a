#include "daemon/collector/closing.h"

#include <string.h>

#include "common/console/log.h"
#include "daemon/collector/answer.h"
#include "daemon/collector/finish.h"
#include "daemon/collector/open_runs.h"
#include "daemon/collector/run_files.h"
#include "daemon/collector/spool_intake.h"
#include "daemon/collector/worker.h"

static struct run_closing closing_of(const struct live_run *live)
{
    bool is_detached = live->request.is_detached;
    const struct run_ending unseen = { .passes = 1,
                                       .abandoned = !is_detached,
                                       .detached = is_detached };

    return live->has_closing ? live->closing : (struct run_closing){ .ending = unseen };
}

/* The run is locked before and after. Whoever asks for a small run meanwhile waits, and then finds
 * it stored. A large one takes seconds, in which the dashboard shows its last view. */
static enum finish_result finish(struct live_run *live, const char *results_dir,
                                 struct run_report *report)
{
    struct run_closing closing = closing_of(live);
    struct lookup_process lookups = { 0 };

    if (closing.fate == RUN_DISCARD)
        return FINISH_NOTHING_TO_STORE;
    run_files_catch_up(live);
    int naming = live_run_name_code(live, &lookups);
    live_run_prepare_finish(live, report);
    if (naming)
        warnings_add(&report->warnings, strdup("carmd had no memory for the names of some "
                                               "functions, so they are part of '(other)'"));
    bool is_slow = live_run_is_large(live);
    if (is_slow)
        live_run_unlock(live);
    enum finish_result result = live_run_finish(live, &closing, results_dir, &lookups, report);
    lookup_process_stop(&lookups);
    if (is_slow)
        live_run_lock_to_write(live);
    /* A request that was waiting for names can still be answered from the rows. */
    live->is_finishing = false;
    return result;
}

static bool may_get_more(const struct live_run *live)
{
    return live->running || live->run.missing_ranks || live->lost_rows ||
           (!live->has_closing && !live->request.is_detached);
}

static void settle_files(struct live_run *live, enum finish_result result, bool has_record)
{
    struct journal *journal = &live->journal;

    /* They stay for carm import, unless a journal that is behind would have it replace the record
     * with a poorer one. */
    if (result == FINISH_NOT_STORED && !(journal->is_behind && has_record))
        return;
    /* A kill in between must leave the file that knows more: a journal has all that was spooled,
     * and the record's id, unless it is behind. */
    if (journal->is_behind) {
        journal_remove(journal);
        spool_intake_remove(live);
        return;
    }
    spool_intake_remove(live);
    /* Late totals for an incomplete run are added to its journal, and give a new record. */
    if (may_get_more(live) && result != FINISH_STORED_BEFORE && closing_of(live).fate == RUN_STORE)
        journal_set_state(journal, live->has_closing ? JOURNAL_CLOSED : JOURNAL_PAUSED);
    else
        journal_remove(journal);
}

static void store_run(struct worker *worker)
{
    struct live_run *live = worker->live;
    const char *results_dir = worker->collector->results_dir;
    struct run_report *report = &worker->reply.report;
    enum finish_result result = FINISH_NOTHING_TO_STORE;

    spool_intake_read(live, results_dir, worker->spare_bytes);
    bool has_changed = live->has_news || live->journal.state == JOURNAL_OPEN;
    live_run_lock_to_write(live);
    if (has_changed)
        result = finish(live, results_dir, report);
    open_runs_unlist(worker->collector, live);
    live_run_unlock(live);

    if (has_changed)
        settle_files(live, result, report->path != NULL);
    else
        spool_intake_remove(live);
    journal_close(&live->journal);
}

static void report_and_remove(struct worker *worker)
{
    uint64_t run_id = worker->live->request.run_id;
    struct run_report *report = &worker->reply.report;

    if (report->path)
        log_info("run " RUN_ID_FORMAT " stored in %s", run_id, report->path);
    if (worker->peer.socket)
        answer(&worker->peer, &worker->reply);
    else if (report->failure)
        log_error("run " RUN_ID_FORMAT ": %s", run_id, report->failure);
    run_report_free(report);
    open_runs_remove(worker->collector, worker->live);
}

void closing_start(struct collector *collector, struct live_run *live, const struct peer *peer)
{
    struct worker plan = { .collector = collector,
                           .live = live,
                           .spare_bytes = open_runs_spare_bytes(collector),
                           .reply.type = MESSAGE_REPORT,
                           .work = store_run,
                           .conclude = report_and_remove };

    if (peer)
        plan.peer = *peer;
    worker_start(&plan);
}
