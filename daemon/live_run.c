#include "daemon/live_run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/model/labels.h"

struct live_run *live_run_new(const struct run_request *request, const struct peer *launcher)
{
    struct live_run *live = calloc(1, sizeof(*live));

    if (!live)
        return NULL;
    live->opened_ns = monotonic_ns();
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
    place_finder_clear(&live->places);
    timeline_clear(&live->timeline);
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
    live->snapshots++;
    process->sequence = snapshot->sequence;
    process->info = snapshot->process;
    process->state = snapshot->state;
    for (size_t i = 0; i < snapshot->row_count; i++)
        live->lost_rows |= run_put_row(&live->run, process, &snapshot->rows[i]) != 0;
    for (size_t i = 0; i < snapshot->notice_count; i++)
        live->lost_rows |= run_put_notice(&live->run, &snapshot->notices[i]) != 0;
}

struct process_info *live_run_leading_process(const struct live_run *live)
{
    struct process_info *chosen = NULL;

    for (size_t i = 0; i < live->run.process_count; i++) {
        struct process_info *info = &live->run.processes[i]->info;

        if (info->pass == 0 && (!chosen || info->events.count > chosen->events.count))
            chosen = info;
    }
    return chosen;
}

const char *live_run_machine(const struct live_run *live, struct machine_name *derived)
{
    if (*live->request.machine_name)
        return live->request.machine_name;
    machine_name_derive(&live->request.machine, derived);
    return derived->folder;
}

struct run_progress live_run_progress(const struct live_run *live)
{
    const struct process_info *leader = live_run_leading_process(live);
    struct run_progress progress = { 0 };

    for (size_t i = 0; i < live->run.row_count; i++) {
        uint32_t passes = live->run.rows[i]->process->info.events.pass_count;

        progress.passes_needed = MAX(progress.passes_needed, MAX(passes, 1));
    }
    if (leader)
        text_copy(progress.backend, sizeof(progress.backend), leader->source);
    return progress;
}

int live_run_samples(struct live_run *live, struct samples *samples)
{
    *samples = (struct samples){ 0 };
    run_keep_only_regions_if_any(&live->run);
    return places_find(&live->places, &live->run, NULL) ?: run_label(&live->run) ?: samples_from_run(&live->run, 1, samples);
}

void live_run_extend_timeline(struct live_run *live)
{
    struct samples samples;
    struct marks regions = { 0 };

    if (live->run.row_count && live->run.rows[0]->row.kind == ROW_INTERVAL)
        return;
    if (live_run_samples(live, &samples) == 0 &&
        marks_from_samples(&samples, AGGREGATE_REGION_MERGED, "", &regions) == 0)
        timeline_sample(&live->timeline, &regions,
                        (double)(monotonic_ns() - live->opened_ns) / NS_PER_S);
    marks_free(&regions);
    free(samples.items);
}
