#include "daemon/collector/live_run.h"

#include <errno.h>
#include <malloc.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/files/folder.h"
#include "common/run/labels.h"

enum { LARGE_RUN_ROWS = 100000 };

bool live_run_is_acceptable(const struct run_request *request)
{
    return !*request->machine_name || results_name_is_safe(request->machine_name);
}

struct live_run *live_run_new(const struct run_request *request)
{
    struct live_run *live = calloc(1, sizeof(*live));

    if (!live)
        return NULL;
    live->references = 1;
    pthread_mutex_init(&live->lock, NULL);
    pthread_mutex_init(&live->places_lock, NULL);
    live->opened_ns = monotonic_ns();
    live->incarnation = random_id() | 1;
    live->journal.fd = -1;
    live->run.bytes = sizeof(*live) + strlen(request->app_name) + strlen(request->command);
    live->request = *request;
    live->request.app_name = strdup(request->app_name);
    live->request.command = strdup(request->command);
    live->request.machine_name = strdup(request->machine_name);
    if (live->request.app_name && live->request.command && live->request.machine_name)
        return live;
    live_run_release(live);
    return NULL;
}

static void keep_host(void *name)
{
    (void)name;
}

void live_run_release(struct live_run *live)
{
    if (!live || --live->references > 0)
        return;
    bool was_large = live_run_is_large(live);
    tdestroy(live->hosts, keep_host);
    run_clear(&live->run);
    tdestroy(live->taken_spools, free);
    journal_close(&live->journal);
    warnings_free(&live->closing.warnings);
    free(live->nodes.machines);
    place_finder_clear(&live->places);
    kept_view_clear(&live->view);
    timeline_clear(&live->timeline);
    free(live->request.app_name);
    free(live->request.command);
    free(live->request.machine_name);
    pthread_mutex_destroy(&live->places_lock);
    pthread_mutex_destroy(&live->lock);
    free(live);
    if (was_large)
        malloc_trim(0);
}

int live_run_try_lock(struct live_run *live)
{
    return -pthread_mutex_trylock(&live->lock);
}

/* The owner takes the lock anew for each snapshot, and a reader can keep it for seconds. So readers
 * stand back for as long as the owner had to wait. */
void live_run_lock_to_write(struct live_run *live)
{
    if (live_run_try_lock(live) == 0)
        return;
    uint64_t asked_ns = monotonic_ns();
    pthread_mutex_lock(&live->lock);
    uint64_t now_ns = monotonic_ns();
    live->readers_wait_ns = now_ns + (now_ns - asked_ns);
}

void live_run_lock_to_read(struct live_run *live)
{
    pthread_mutex_lock(&live->lock);
    long wait_ms = milliseconds_until(live->readers_wait_ns);
    if (wait_ms == 0)
        return;
    pthread_mutex_unlock(&live->lock);
    usleep((useconds_t)wait_ms * 1000);
    pthread_mutex_lock(&live->lock);
}

void live_run_unlock(struct live_run *live)
{
    pthread_mutex_unlock(&live->lock);
}

/* With both locks held. A run starts to finish only after a call of this, so never during one. */
static int name_code(struct live_run *live, struct lookup_process *lookups)
{
    if (live->is_finishing || !live->is_listed)
        return 0;
    run_keep_only_regions_if_any(&live->run);
    int result = places_note_sites(&live->places, &live->run);
    if (result)
        return result;
    pthread_mutex_unlock(&live->lock);
    result = places_look_up(&live->places, lookups);
    pthread_mutex_lock(&live->lock);
    if (result)
        return result;
    return places_assign(&live->places, &live->run);
}

int live_run_name_code(struct live_run *live, struct lookup_process *lookups)
{
    pthread_mutex_unlock(&live->lock);
    pthread_mutex_lock(&live->places_lock);
    pthread_mutex_lock(&live->lock);
    int result = name_code(live, lookups);
    pthread_mutex_unlock(&live->places_lock);
    return result;
}

static void count_running(struct live_run *live, const struct run_process *process, int sign)
{
    if (process->state != PROCESS_RUNNING)
        return;
    live->running += (uint64_t)sign;
    live->running_rows += (uint64_t)sign * process->row_count;
}

static int compare_hosts(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void count_host(struct live_run *live, const char *host)
{
    if (!tfind(host, &live->hosts, compare_hosts) && tsearch(host, &live->hosts, compare_hosts))
        live->host_count++;
}

/* A run that no launcher dated began with its first process. */
static void date_from(struct run_request *request, const struct process_info *process)
{
    if (!*request->date && process->start_ns)
        date_format(process->start_ns, request->date);
}

/* A process that could start no sender does not describe its machine. */
static bool is_known(const struct machine *machine)
{
    return *machine->arch || *machine->model_name;
}

/* A process with many rows takes several snapshots a round. If it was killed after the first, its
 * spool file is older than that one, and yet has the newest totals of the other rows. */
static enum snapshot_effect take_overtaken_snapshot(struct live_run *live,
                                                    struct run_process *process,
                                                    const struct snapshot *snapshot)
{
    bool is_news = false, has_room = true;

    if (process->state != PROCESS_RUNNING)
        return SNAPSHOT_NOTHING_NEW;
    count_running(live, process, -1);
    for (const struct row *row = snapshot->rows; row < snapshot->rows + snapshot->row_count;
         row++) {
        const struct run_row *known = run_find_row(&live->run, process, row);

        if (known && known->row.last_ns >= row->last_ns)
            continue;
        is_news = true;
        has_room &= run_put_row(&live->run, process, row) == 0;
    }
    count_running(live, process, 1);
    live->lost_rows |= !has_room;
    if (!has_room)
        return SNAPSHOT_NO_ROOM;
    return is_news ? SNAPSHOT_NEWS : SNAPSHOT_NOTHING_NEW;
}

enum snapshot_effect live_run_take_snapshot(struct live_run *live, const struct snapshot *snapshot)
{
    size_t known_count = live->run.process_count, bytes_before = live->run.bytes;
    struct run_process *process = run_process(&live->run, &snapshot->process);
    bool has_room = true;

    if (!process) {
        live->lost_rows = true;
        return SNAPSHOT_NO_ROOM;
    }
    bool is_news = snapshot->machine_count && is_known(snapshot->machines) && !process->machine;
    if (is_news)
        nodes_note(&live->nodes, process, snapshot->machines);
    if (snapshot->sequence < process->sequence) {
        enum snapshot_effect effect = take_overtaken_snapshot(live, process, snapshot);

        return is_news && effect == SNAPSHOT_NOTHING_NEW ? SNAPSHOT_NEWS : effect;
    }
    if (live->run.process_count == known_count)
        count_running(live, process, -1);
    else
        count_host(live, process->info.host);
    is_news |= snapshot->state != process->state || snapshot->process.rank != process->info.rank ||
               (snapshot->sequence > process->sequence &&
                snapshot->row_count + snapshot->notice_count + snapshot->call_count > 0);
    live->snapshots++;
    live->world_size = MAX(live->world_size, snapshot->process.world_size);
    date_from(&live->request, &snapshot->process);
    process->sequence = snapshot->sequence;
    has_room &= run_update_process(&live->run, process, &snapshot->process) == 0;
    process->state = snapshot->state;
    for (size_t i = 0; i < snapshot->row_count; i++)
        has_room &= run_put_row(&live->run, process, &snapshot->rows[i]) == 0;
    for (size_t i = 0; i < snapshot->notice_count; i++)
        has_room &= run_put_notice(&live->run, &snapshot->notices[i]) == 0;
    /* Calls only share out what the rows count, so the run is whole without them. */
    for (size_t i = 0; i < snapshot->call_count; i++)
        run_put_call(&live->run, process, &snapshot->calls[i]);
    count_running(live, process, 1);
    live->lost_rows |= !has_room;
    if (!has_room)
        return SNAPSHOT_NO_ROOM;
    return is_news || live->run.bytes != bytes_before ? SNAPSHOT_NEWS : SNAPSHOT_NOTHING_NEW;
}

struct kept_info *live_run_leading_process(const struct live_run *live)
{
    struct kept_info *chosen = NULL;

    for (size_t i = 0; i < live->run.process_count; i++) {
        struct kept_info *info = &live->run.processes[i]->info;

        if (run_process_is_placeholder(live->run.processes[i]) ||
            (live->run.has_regions && !live->run.processes[i]->has_regions))
            continue;
        if (info->pass == 0 && (!chosen || info->events->count > chosen->events->count))
            chosen = info;
    }
    return chosen;
}

static struct machine own_machine;

static void detect_own_machine(void)
{
    machine_detect("", &own_machine);
}

const struct machine *live_run_hardware(const struct live_run *live, struct warnings *warnings)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const struct machine *chosen = nodes_choose(&live->nodes, &live->run, warnings);

    if (chosen)
        return chosen;
    if (is_known(&live->request.machine))
        return &live->request.machine;
    pthread_once(&once, detect_own_machine);
    return &own_machine;
}

const char *live_run_machine(const struct live_run *live, struct machine_name *derived)
{
    if (*live->request.machine_name)
        return live->request.machine_name;
    machine_name_derive(live_run_hardware(live, NULL), derived);
    return derived->folder;
}

struct run_progress live_run_progress(const struct live_run *live)
{
    const struct kept_info *leader = live_run_leading_process(live);
    struct run_progress progress = { 0 };

    for (size_t i = 0; i < live->run.row_count; i++) {
        const struct run_process *process = live->run.rows[i]->process;
        uint32_t passes = process->info.events->pass_count;

        /* A helper without regions gives no point, and may have another backend. */
        if (process->has_regions == live->run.has_regions)
            progress.passes_needed = MAX(progress.passes_needed, MAX(passes, 1));
    }
    if (leader)
        text_copy(progress.backend, sizeof(progress.backend), leader->source);
    return progress;
}

bool live_run_is_large(const struct live_run *live)
{
    return live->run.row_count > LARGE_RUN_ROWS;
}

void live_run_return_free_memory(const struct live_run *live)
{
    if (live_run_is_large(live))
        malloc_trim(0);
}

int live_run_merge_rows(struct live_run *live, struct merged_rows *merged)
{
    *merged = (struct merged_rows){ 0 };
    if (live->is_finishing)
        return -EBUSY;
    live_run_return_free_memory(live);
    run_keep_only_regions_if_any(&live->run);
    if (run_label(&live->run))
        return -ENOMEM;
    return merged_rows_from_run(&live->run, 1, merged);
}
