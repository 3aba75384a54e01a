#include "daemon/collector/record_id.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/files/jsonl.h"
#include "common/store/raw_rows_reader.h"
#include "common/store/stored_runs.h"

enum id_use { ID_IS_FREE, ID_HAS_THIS_RUN, ID_HAS_ANOTHER_RUN };

static int compare_processes(const void *left, const void *right)
{
    const struct run_process *const *a = left, *const *b = right;

    return COMPARE((*a)->info.id, (*b)->info.id);
}

static uint64_t latest_moment_ns(const struct run *run)
{
    uint64_t latest_ns = 0;

    for (size_t i = 0; i < run->row_count; i++)
        latest_ns = MAX(latest_ns, run->rows[i]->row.last_ns);
    return latest_ns;
}

/* Sorts the processes of `stored`. */
static bool has_all_of(struct run *stored, const struct run *run)
{
    qsort(stored->processes, stored->process_count, sizeof(void *), compare_processes);
    for (size_t i = 0; i < run->row_count; i++) {
        if (!bsearch(&run->rows[i]->process, stored->processes, stored->process_count,
                     sizeof(void *), compare_processes))
            return false;
    }
    /* A process that was stored while it ran may have done more since. */
    return latest_moment_ns(stored) >= latest_moment_ns(run);
}

static int stop_at_record(json_object *record, void *wanted)
{
    char id[RUN_ID_SIZE];

    return stored_run_identify(record, id) && strcmp(id, wanted) == 0 ? -EEXIST : 0;
}

static bool has_record(const char *folder, uint64_t id)
{
    char *path = text_format("%s/" APPLICATIONS_FILE, folder);
    char wanted[RUN_ID_SIZE];

    snprintf(wanted, sizeof(wanted), RUN_ID_FORMAT, id);
    bool is_there = path && jsonl_read(path, stop_at_record, wanted, &(size_t){ 0 }) == -EEXIST;
    free(path);
    return is_there;
}

static enum id_use use_of(uint64_t id, const struct run *run, const char *folder)
{
    char *path = text_format("%s/runs/" RUN_ID_FORMAT ".jsonl", folder, id);
    struct run stored = { 0 };
    int result = path ? raw_rows_load(path, &stored, &(uint32_t){ 0 }) : -ENOMEM;
    enum id_use use = result == -ENOENT ? ID_IS_FREE : ID_HAS_ANOTHER_RUN;

    /* A full disk can have taken the raw rows and refused the record. */
    if (result == 0 && has_all_of(&stored, run))
        use = has_record(folder, id) ? ID_HAS_THIS_RUN : ID_IS_FREE;
    run_clear(&stored);
    free(path);
    return use;
}

/* Processes have random ids, so the lowest tells the programs of one carm env apart. */
static uint64_t second_id(const struct live_run *live)
{
    uint64_t lowest = UINT64_MAX;

    for (size_t i = 0; i < live->run.row_count; i++)
        lowest = MIN(lowest, live->run.rows[i]->process->info.id);
    return (live->request.run_id ^ lowest) | 1;
}

uint64_t record_id_choose(const struct live_run *live, const char *folder)
{
    const struct run_request *request = &live->request;

    if (request->record_id)
        return request->record_id;
    /* What its launcher opened is all of a run. Spool files alone may be any part of one. */
    if (request->launcher_pid)
        return request->run_id;
    uint64_t id = request->run_id;
    enum id_use use = use_of(id, &live->run, folder);
    if (use == ID_HAS_ANOTHER_RUN) {
        id = second_id(live);
        use = use_of(id, &live->run, folder);
    }
    return use == ID_HAS_THIS_RUN ? 0 : id;
}
