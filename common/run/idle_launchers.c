#include "common/run/idle_launchers.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/measurement/derive.h"

/* Of the run's FLOPs. A launcher may do a few, to work out a time limit. */
#define FLOP_SHARE_MAX 1e-4

/* A launcher runs its own code for no longer than this, or than that share of its life. */
#define BRIEF_NS (10 * NS_PER_MS)
#define BUSY_SHARE_MAX 0.02

/* What one process did. */
struct activity {
    struct run_process *process;
    double flops;
    uint64_t life_ns, busy_ns;
};

static void add_row(struct activity *activity, const struct kept_row *row)
{
    const struct kept_totals *totals = &row->totals;

    if (row->kind != ROW_WHOLE)
        return;
    activity->flops += derive(activity->process->info.events, totals->events, 1).flops;
    activity->life_ns = MAX(activity->life_ns, totals->time_ns);
    /* Starting a program is the kernel's work. */
    activity->busy_ns +=
        totals->time_ns - MIN(totals->off_cpu_ns + totals->kernel_ns, totals->time_ns);
}

static size_t gather_activity(const struct run *run, struct activity *all)
{
    size_t count = 0;

    for (size_t i = 0; i < run->row_count; i++) {
        if (count == 0 || all[count - 1].process != run->rows[i]->process)
            all[count++].process = run->rows[i]->process;
        add_row(&all[count - 1], &run->rows[i]->row);
    }
    return count;
}

static bool only_launched(const struct activity *activity, double run_flops)
{
    const struct run_process *process = activity->process;

    if (!process->info.started_programs || process->info.has_regions || !process->has_whole_rows)
        return false;
    if (activity->flops > FLOP_SHARE_MAX * run_flops)
        return false;
    return activity->busy_ns <= BRIEF_NS ||
           (double)activity->busy_ns <= BUSY_SHARE_MAX * (double)activity->life_ns;
}

static void classify_first_pass(const struct activity *all, size_t count)
{
    double run_flops = 0;
    bool any_worker = false;

    for (size_t i = 0; i < count; i++)
        run_flops += all[i].flops;
    for (size_t i = 0; i < count; i++)
        any_worker |= !only_launched(&all[i], run_flops);
    for (size_t i = 0; i < count; i++)
        all[i].process->is_launcher = any_worker && only_launched(&all[i], run_flops);
}

static int compare_roles(const struct activity *a, const struct activity *b)
{
    if (a->process->info.rank != b->process->info.rank)
        return COMPARE(a->process->info.rank, b->process->info.rank);
    return strcmp(a->process->info.name, b->process->info.name);
}

static int compare_by_pass_role_and_age(const void *left, const void *right)
{
    const struct activity *a = left, *b = right;

    if (a->process->info.pass != b->process->info.pass)
        return COMPARE(a->process->info.pass, b->process->info.pass);
    int order = compare_roles(a, b);
    if (order)
        return order;
    return COMPARE(a->process->info.start_ns, b->process->info.start_ns);
}

/* A later pass may count no FLOPs and has other times, yet must end up with the same ranks. So its
 * processes take the answers of their twins in the first. */
static void follow_first_pass(const struct activity *all, size_t first_count, size_t count)
{
    size_t twin = 0;

    for (size_t i = first_count; i < count; i++) {
        if (i > 0 && all[i].process->info.pass != all[i - 1].process->info.pass)
            twin = 0;
        while (twin < first_count && compare_roles(&all[twin], &all[i]) < 0)
            twin++;
        all[i].process->is_launcher = false;
        if (twin < first_count && compare_roles(&all[twin], &all[i]) == 0)
            all[i].process->is_launcher = all[twin++].process->is_launcher;
    }
}

static bool may_have_launchers(const struct run *run)
{
    for (size_t i = 0; i < run->process_count && !run->has_regions; i++) {
        if (run->processes[i]->info.started_programs && run->processes[i]->has_whole_rows)
            return true;
    }
    return false;
}

int run_find_launchers(struct run *run)
{
    /* While the run goes on, what looked like a launcher can turn out to be a program. */
    for (size_t i = 0; i < run->process_count; i++)
        run->processes[i]->is_launcher = false;
    if (!may_have_launchers(run))
        return 0;
    struct activity *all = calloc(run->process_count + 1, sizeof(*all));
    if (!all)
        return -ENOMEM;
    size_t count = gather_activity(run, all), first_count = 0;
    qsort(all, count, sizeof(*all), compare_by_pass_role_and_age);
    while (first_count < count && all[first_count].process->info.pass == 0)
        first_count++;
    classify_first_pass(all, first_count);
    follow_first_pass(all, first_count, count);
    free(all);
    return 0;
}

void run_drop_launchers(struct run *run)
{
    size_t kept = 0;

    for (size_t i = 0; i < run->row_count; i++) {
        if (!run->rows[i]->process->is_launcher)
            run->rows[kept++] = run->rows[i];
    }
    run->row_count = kept;
}
