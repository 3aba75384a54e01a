#include "daemon/collector/run_files.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/console/log.h"

static void keep_closing(struct live_run *live, const struct run_closing *closing)
{
    warnings_free(&live->closing.warnings);
    live->closing = *closing;
    live->closing.warnings = (struct warnings){ 0 };
    for (size_t i = 0; i < closing->warnings.count; i++)
        warnings_add(&live->closing.warnings, strdup(closing->warnings.items[i]));
    live->has_closing = true;
}

struct replay {
    struct live_run *live;
    uint64_t run_id;
    size_t bytes_max;
};

static int replay_message(const struct message *message, void *context)
{
    struct replay *replay = context;

    if (!replay->live) {
        if (message->type != MESSAGE_OPEN_RUN || message->request.run_id != replay->run_id ||
            !live_run_is_acceptable(&message->request))
            return -ENOMSG;
        replay->live = live_run_new(&message->request);
        if (!replay->live)
            return -ENOMEM;
        replay->live->run.bytes_max = replay->bytes_max;
    } else if (message->type == MESSAGE_OPEN_RUN) {
        replay->live->request.record_id = message->request.record_id;
    } else if (message->type == MESSAGE_CLOSE_RUN) {
        keep_closing(replay->live, &message->closing);
    } else if (message->type == MESSAGE_SNAPSHOT) {
        live_run_take_snapshot(replay->live, &message->snapshot);
    }
    /* Going on with a part would have the next rewrite lose the rest. */
    return replay->live->lost_rows ? -ENOMEM : 0;
}

int run_files_load(const char *results_dir, uint64_t run_id, enum journal_state latest,
                   size_t bytes_max, struct live_run **loaded)
{
    struct replay replay = { .run_id = run_id, .bytes_max = bytes_max };
    struct journal journal;
    int result = journal_init(&journal, results_dir, run_id);

    if (result == 0)
        result = journal_take(&journal, latest);
    if (result == 0)
        result = journal_replay(&journal, replay_message, &replay);
    if (result == -EBADMSG && replay.live) {
        replay.live->had_damaged_journal = true;
        result = 0;
    }
    if (result == 0 && !replay.live)
        result = -ENOMSG;
    if (result) {
        live_run_release(replay.live);
        journal_close(&journal);
        return result;
    }
    replay.live->was_recovered = true;
    replay.live->journal = journal;
    replay.live->has_news = journal.state == JOURNAL_OPEN;
    *loaded = replay.live;
    return 0;
}

static void note_news(struct live_run *live, const struct message *message)
{
    if (live->journal.state != JOURNAL_OPEN)
        journal_set_state(&live->journal, JOURNAL_OPEN);
    journal_append(&live->journal, message);
    live->has_news = true;
}

int run_files_take_snapshot(struct live_run *live, const struct message *message)
{
    size_t known_count = live->run.process_count;
    off_t size_before = live->journal.size;
    enum snapshot_effect effect = live_run_take_snapshot(live, &message->snapshot);

    if (effect == SNAPSHOT_NEWS)
        note_news(live, message);
    /* A first snapshot replaces nothing, so rewriting would gain nothing by it. */
    if (live->run.process_count > known_count)
        live->journal.compact_size += live->journal.size - size_before;
    live->bytes = live->run.bytes;
    return effect == SNAPSHOT_NO_ROOM ? -ENOMEM : 0;
}

void run_files_take_closing(struct live_run *live, const struct run_closing *closing)
{
    keep_closing(live, closing);
    note_news(live, &(struct message){ .type = MESSAGE_CLOSE_RUN, .closing = *closing });
}

static void append_process(struct journal *journal, const struct live_run *live,
                           const struct run_process *process, struct snapshot contents)
{
    contents.run_id = live->request.run_id;
    contents.sequence = process->sequence;
    kept_info_expand(&process->info, &contents.process);
    contents.state = process->state;
    contents.machines = process->machine ? &live->nodes.machines[process->machine - 1] : NULL;
    contents.machine_count = process->machine != 0;
    journal_append(journal, &(struct message){ .type = MESSAGE_SNAPSHOT, .snapshot = contents });
}

/* A name can grow fourfold when it is made valid UTF-8, so these batches are the smaller. */
enum { BATCH_ROWS = SNAPSHOT_ROWS_MAX / 4 };

static void append_rows(struct journal *journal, const struct live_run *live)
{
    const struct run *run = &live->run;
    struct row *batch = malloc(BATCH_ROWS * sizeof(*batch));
    size_t count = 0;

    journal->is_behind |= !batch;
    for (size_t i = 0; batch && i < run->row_count; i++) {
        const struct run_process *process = run->rows[i]->process;

        batch[count++] = kept_row_expand(&run->rows[i]->row, process->info.events->count);
        if (count == BATCH_ROWS || i + 1 == run->row_count ||
            run->rows[i + 1]->process != process) {
            append_process(journal, live, process,
                           (struct snapshot){ .rows = batch, .row_count = count });
            count = 0;
        }
    }
    free(batch);
}

static void append_calls(struct journal *journal, const struct live_run *live,
                         const struct run_process *process)
{
    for (size_t first = 0; first < process->call_count; first += BATCH_ROWS)
        append_process(
            journal, live, process,
            (struct snapshot){ .calls = process->calls + first,
                               .call_count = MIN(process->call_count - first, BATCH_ROWS) });
}

static void append_everything(struct journal *journal, const void *context)
{
    const struct live_run *live = context;
    const struct run *run = &live->run;

    journal_append(journal,
                   &(struct message){ .type = MESSAGE_OPEN_RUN, .request = live->request });
    append_rows(journal, live);
    for (size_t i = 0; i < run->process_count; i++) {
        const struct run_process *process = run->processes[i];

        if (process->row_count == 0 || (run->has_regions && !process->has_regions))
            append_process(journal, live, process, (struct snapshot){ 0 });
        append_calls(journal, live, process);
    }
    for (size_t i = 0; i < run->notice_count; i++)
        append_process(journal, live, run->processes[0],
                       (struct snapshot){ .notices = &run->notices[i], .notice_count = 1 });
    if (live->has_closing)
        journal_append(journal,
                       &(struct message){ .type = MESSAGE_CLOSE_RUN, .closing = live->closing });
}

void run_files_tend(struct live_run *live)
{
    if (!journal_wants_rewrite(&live->journal))
        return;
    live_run_lock_to_write(live);
    int result = journal_rewrite(&live->journal, append_everything, live);
    live_run_unlock(live);
    if (result && !live->warned_of_journal)
        log_warning("cannot write %s" JOURNAL_SUFFIX ": %s; until it can, the run would not "
                    "outlive this collector",
                    live->journal.stem, strerror(-result));
    live->warned_of_journal = result != 0;
}

void run_files_catch_up(struct live_run *live)
{
    if (live->journal.fd < 0 || live->journal.is_behind)
        journal_rescue(&live->journal, append_everything, live);
}
