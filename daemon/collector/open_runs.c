#include "daemon/collector/open_runs.h"

#include <dirent.h>
#include <signal.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/run/ranks.h"
#include "common/wire/pace.h"
#include "daemon/collector/run_files.h"
#include "daemon/collector/spool_intake.h"

/* A launcher sends a heartbeat every second. */
#define LAUNCHER_SILENCE_NS (3 * NS_PER_S)
/* How long a run without a launcher waits for a next process once all have ended, and at least for
 * those that have not. */
#define LINGER_NS (2 * NS_PER_S)
#define PROCESS_SILENCE_NS (6 * NS_PER_S)
#define BACKLOG_WAIT_NS (60 * NS_PER_S)

enum {
    RUNS_MAX = 1024,
    SILENT_PERIODS = 3,
};

struct live_run *open_runs_find(const struct collector *collector, uint64_t run_id)
{
    for (size_t i = 0; i < collector->run_count; i++) {
        if (collector->runs[i]->request.run_id == run_id)
            return collector->runs[i];
    }
    return NULL;
}

size_t open_runs_spare_bytes(const struct collector *collector)
{
    size_t used = 0;

    for (size_t i = 0; i < collector->run_count; i++)
        used += collector->runs[i]->bytes;
    return used < collector->bytes_max ? collector->bytes_max - used : 1;
}

void open_runs_update_caption(struct collector *collector, struct live_run *live)
{
    struct run_caption caption = { .snapshots = live->snapshots };
    struct machine_name derived;

    if (collector->is_private || live->is_finishing ||
        (*live->caption.machine && live->caption.snapshots == caption.snapshots))
        return;
    const struct kept_info *leader = live_run_leading_process(live);
    text_copy(caption.date, sizeof(caption.date), live->request.date);
    text_copy(caption.backend, sizeof(caption.backend), leader ? leader->source : "");
    text_copy(caption.machine, sizeof(caption.machine), live_run_machine(live, &derived));
    pthread_mutex_lock(&collector->lock);
    live->caption = caption;
    pthread_mutex_unlock(&collector->lock);
}

static int add(struct collector *collector, struct live_run *live)
{
    open_runs_update_caption(collector, live);
    live->bytes = live->run.bytes;
    live->is_listed = true;
    pthread_mutex_lock(&collector->lock);
    int result = ARRAY_APPEND(collector->runs, collector->run_count, live);
    pthread_mutex_unlock(&collector->lock);
    return result;
}

void open_runs_unlist(struct collector *collector, struct live_run *live)
{
    pthread_mutex_lock(&collector->lock);
    live->is_listed = false;
    pthread_mutex_unlock(&collector->lock);
}

void open_runs_remove(struct collector *collector, struct live_run *live)
{
    size_t index = 0;

    while (collector->runs[index] != live)
        index++;
    pthread_mutex_lock(&collector->lock);
    collector->runs[index] = collector->runs[--collector->run_count];
    pthread_mutex_unlock(&collector->lock);
    live_run_release(live);
}

static int create(const struct collector *collector, const struct run_request *request,
                  struct live_run **created)
{
    if (!live_run_is_acceptable(request))
        return -EINVAL;
    struct live_run *live = *created = live_run_new(request);
    if (!live || live->run.bytes > open_runs_spare_bytes(collector))
        return -ENOMEM;
    return journal_init(&live->journal, collector->results_dir, request->run_id);
}

int open_runs_get(struct collector *collector, uint64_t run_id, enum journal_state latest,
                  const struct run_request *request, struct live_run **found)
{
    struct live_run *live = NULL;

    *found = open_runs_find(collector, run_id);
    if (*found)
        return 0;
    if (collector->run_count == RUNS_MAX)
        return -EUSERS;
    int result = run_files_load(collector->results_dir, run_id, latest,
                                open_runs_spare_bytes(collector), &live);
    bool is_new = result == -ENOENT && request && request->run_id == run_id;
    if (is_new)
        result = create(collector, request, &live);
    if (result == 0)
        result = add(collector, live);
    if (result) {
        live_run_release(live);
        return result;
    }
    log_info("run " RUN_ID_FORMAT " %s: %s", run_id, is_new ? "opened" : "recovered",
             live->request.command);
    run_files_tend(live);
    if (!is_new && !live->has_closing && *live->request.listen && !collector->is_private)
        listener_open_network(collector->listener, live->request.listen, NULL);
    *found = live;
    return 0;
}

const char *open_runs_strerror(int error)
{
    switch (error) {
    case -ENOENT:
    case -EALREADY:
        return "it does not know this run, or has stored it already";
    case -EWOULDBLOCK:
        return "another collector has this run; let it end, or name it with --collector";
    case -EINVAL:
        return "the machine name is not a folder name";
    case -EUSERS:
        return "it has too many runs open; use another collector";
    case -ENOMEM:
        return "it is out of memory; start carmd with a larger --max-memory";
    default:
        return spool_strerror(error);
    }
}

uint32_t open_runs_period_ms(const struct collector *collector)
{
    uint64_t processes = 0, rows = 0, hosts = 0;

    for (size_t i = 0; i < collector->run_count; i++) {
        const struct live_run *live = collector->runs[i];

        if (live->worker || !live->running)
            continue;
        processes += MAX(live->running, live->world_size);
        rows += live->running_rows;
        hosts += live->host_count;
    }
    uint32_t for_hosts_ms = (uint32_t)MIN(hosts / PACE_ROUNDS_PER_MS, PACE_SLOWEST_MS);
    return MAX(pace_period_ms(processes, rows), for_hosts_ms);
}

/* One on this host may only be stopped, as by Ctrl-Z. */
static bool launcher_is_alive(const struct live_run *live)
{
    const struct run_request *request = &live->request;
    char host[HOST_NAME_SIZE] = "";

    if (live->has_closing || request->is_detached)
        return false;
    if (live->launcher_heard_ns && monotonic_ns() < live->launcher_heard_ns + LAUNCHER_SILENCE_NS)
        return true;
    gethostname(host, sizeof(host) - 1);
    return request->launcher_pid && strcmp(host, request->launcher_host) == 0 &&
           kill((pid_t)request->launcher_pid, 0) == 0;
}

bool open_runs_is_active(const struct collector *collector, const struct live_run *live)
{
    uint64_t silence_ns = LINGER_NS + open_runs_period_ms(collector) * NS_PER_MS;

    return launcher_is_alive(live) ||
           (live->running && live->heard_ns && monotonic_ns() < live->heard_ns + silence_ns);
}

/* While messages wait, a run's silence may be the collector's own. One
 * that never catches up must still end runs. */
static uint64_t quiet_time_ns(const struct collector *collector, const struct live_run *live)
{
    uint64_t heard_ns = MAX(live->heard_ns, live->opened_ns);

    if (monotonic_ns() > MAX(collector->drained_ns, heard_ns) + BACKLOG_WAIT_NS)
        return monotonic_ns() - heard_ns;
    return MAX(collector->drained_ns, heard_ns) - heard_ns;
}

bool open_runs_has_ended(const struct collector *collector, const struct live_run *live)
{
    uint64_t quiet_ns = quiet_time_ns(collector, live);
    char unused[MISSING_RANKS_TEXT_SIZE];

    if (quiet_ns < LINGER_NS || launcher_is_alive(live))
        return false;
    if (live->has_closing ||
        quiet_ns >=
            MAX(PROCESS_SILENCE_NS, SILENT_PERIODS * NS_PER_MS * open_runs_period_ms(collector)))
        return true;
    return live->running == 0 && run_find_missing_ranks(&live->run, unused) == 0;
}

/* The first snapshot of a spool file describes its run. */
static int open_from_spool(const struct message *message, void *collector)
{
    const struct snapshot *snapshot = &message->snapshot;
    struct live_run *live;

    if (message->type != MESSAGE_SNAPSHOT || snapshot->request_count == 0)
        return -ENOMSG;
    int result =
        open_runs_get(collector, snapshot->run_id, JOURNAL_CLOSED, snapshot->requests, &live);
    return result ? result : -ECANCELED;
}

static int recover_file(struct collector *collector, const char *folder, const char *name)
{
    uint64_t journalled = spool_run_of(name, JOURNAL_SUFFIX),
             spooled = spool_run_of(name, SPOOL_SUFFIX);
    struct live_run *live;

    if (journalled)
        return open_runs_get(collector, journalled, JOURNAL_OPEN, NULL, &live);
    if (!spooled || open_runs_find(collector, spooled))
        return 0;
    char *path = text_format("%s/%s", folder, name);
    int result = path ? spool_read_path(path, open_from_spool, collector) : -ENOMEM;
    free(path);
    return result == -ECANCELED ? 0 : result;
}

void open_runs_recover(struct collector *collector)
{
    char *path = text_format("%s/" UNFINISHED_FOLDER, collector->results_dir);
    DIR *folder = path && access(path, W_OK) == 0 ? opendir(path) : NULL;

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int result = recover_file(collector, path, entry->d_name);

        if (result && result != -EWOULDBLOCK && result != -ENOENT && result != -EACCES)
            log_warning("cannot recover %s/%s: %s", path, entry->d_name,
                        open_runs_strerror(result));
    }
    for (size_t i = 0; i < collector->run_count; i++)
        spool_intake_read(collector->runs[i], collector->results_dir,
                          open_runs_spare_bytes(collector));
    if (folder)
        closedir(folder);
    free(path);
}
