#include "daemon/live_run.h"

#include <stdlib.h>
#include <string.h>

struct live_run *live_run_new(const struct run_request *request, const struct peer *launcher)
{
    struct live_run *live = calloc(1, sizeof(*live));

    if (!live)
        return NULL;
    live->launcher = *launcher;
    live->request = *request;
    live->request.app_name = strdup(request->app_name);
    live->request.command = strdup(request->command);
    live->request.machine_name = strdup(request->machine_name);
    if (live->request.app_name && live->request.command && live->request.machine_name)
        return live;
    live_run_free(live);
    return NULL;
}

void live_run_free(struct live_run *live)
{
    if (!live)
        return;
    run_clear(&live->run);
    free(live->request.app_name);
    free(live->request.command);
    free(live->request.machine_name);
    free(live);
}

void live_run_take_snapshot(struct live_run *live, const struct snapshot *snapshot)
{
    struct run_process *process = run_process(&live->run, &snapshot->process);

    if (snapshot->machine_count && !live->machine_reported) {
        live->request.machine = snapshot->machines[0];
        live->machine_reported = true;
    }
    if (!process) {
        live->lost_rows = true;
        return;
    }
    if (snapshot->sequence < process->sequence)
        return;
    process->sequence = snapshot->sequence;
    process->info = snapshot->process;
    process->state = snapshot->state;
    for (size_t i = 0; i < snapshot->row_count; i++)
        live->lost_rows |= run_put_row(&live->run, process, &snapshot->rows[i]) != 0;
    for (size_t i = 0; i < snapshot->notice_count; i++)
        live->lost_rows |= run_put_notice(&live->run, &snapshot->notices[i]) != 0;
}

struct run_progress live_run_progress(const struct live_run *live)
{
    struct run_progress progress = { .rows = live->run.row_count };

    for (size_t i = 0; i < live->run.row_count; i++)
        progress.counted_rows += live->run.rows[i]->process->info.events.count > 0;
    return progress;
}
