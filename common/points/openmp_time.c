#include "common/points/openmp_time.h"

#include <math.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/points/code_points.h"

struct thread_time {
    double work_s, barrier_s, other_s, off_cpu_s;
    uint64_t samples; /* of its work, and in OpenMP */
};

static bool is_openmp_call(const char *function)
{
    return text_starts_with(function, "GOMP_") || text_starts_with(function, "__kmp") ||
           text_starts_with(function, "omp_");
}

/* Threads that sleep while they wait leave no samples in the library, but it is on their stacks. */
static bool uses_openmp(const struct run *run)
{
    for (size_t i = 0; i < run->call_graph.count; i++) {
        const struct named_call *call = &run->call_graph.calls[i];
        const char *file = text_base_name(call->path);

        if (text_starts_with(file, "libgomp") || text_starts_with(file, "libomp.") ||
            text_starts_with(file, "libiomp"))
            return true;
    }
    for (size_t i = 0; i < run->row_count; i++) {
        if (run->rows[i]->place && is_openmp_call(run->rows[i]->place->function))
            return true;
    }
    return false;
}

static double seconds_of(uint64_t nanoseconds)
{
    return (double)nanoseconds / (double)NS_PER_S;
}

static void add_row(const struct run_row *row, struct thread_time *thread)
{
    const struct kept_totals *totals = &row->row.totals;
    const char *function = row->place ? row->place->function : "";
    double seconds = seconds_of(totals->time_ns);

    if (row->row.kind != ROW_CODE) {
        thread->off_cpu_s += row->row.outermost ? seconds_of(totals->off_cpu_ns) : 0;
        return;
    }
    if (is_openmp_call(function) && strstr(function, "barrier"))
        thread->barrier_s += seconds;
    else if (is_openmp_call(function) || strcmp(row->row.name, WAITING_SITE_NAME) == 0)
        thread->other_s += seconds;
    else if (totals->waiting_ns < totals->time_ns / 2)
        thread->work_s += seconds;
    else
        return;
    thread->samples += row->row.calls;
}

/* The rows are those of one rank. MPI's own threads, which hardly run, are not of the team. */
static struct openmp_rank_time measure_rank(struct run_row *const *rows, size_t count)
{
    const struct run_process *process = rows[0]->process;
    struct openmp_rank_time rank = { .rank = process->rank };
    double most_work_s = 0;

    for (size_t first = 0, end = 0; first < count; first = end) {
        struct thread_time thread = { 0 };

        for (; end < count && rows[end]->thread == rows[first]->thread; end++)
            add_row(rows[end], &thread);
        if (thread.samples < CODE_SAMPLES_MIN || !(thread.work_s > 0))
            continue;
        rank.threads++;
        rank.work_s += thread.work_s;
        rank.barrier_s += thread.barrier_s;
        rank.other_s += thread.other_s;
        rank.off_cpu_s += thread.off_cpu_s;
        most_work_s = fmax(most_work_s, thread.work_s);
    }
    rank.work_s /= rank.threads;
    rank.barrier_s /= rank.threads;
    rank.other_s /= rank.threads;
    rank.off_cpu_s = process->info.knows_off_cpu ? rank.off_cpu_s / rank.threads : NAN;
    rank.balance = rank.work_s / most_work_s;
    text_copy(rank.host, sizeof(rank.host), process->info.host);
    return rank;
}

static void list_rank(const struct openmp_rank_time *rank, struct openmp_time *time)
{
    size_t place = time->listed_count;

    time->ranks++;
    if (place < OPENMP_RANKS_LISTED_MAX)
        time->listed_count++;
    else if (time->listed[--place].balance <= rank->balance)
        return;
    for (; place > 0 && time->listed[place - 1].balance > rank->balance; place--)
        time->listed[place] = time->listed[place - 1];
    time->listed[place] = *rank;
}

/* A labelled run's rows are in the order of their ranks and threads. */
void openmp_time_measure(const struct merged_rows *merged, struct openmp_time *time)
{
    const struct run *run = merged->run;

    *time = (struct openmp_time){ 0 };
    /* Only the engine names the calls, and with several passes its times are not the run's. */
    if (!run || !run->has_evidence || merged->passes > 1 || !uses_openmp(run))
        return;
    for (size_t first = 0, end = 0; first < run->row_count; first = end) {
        const struct run_process *process = run->rows[first]->process;

        while (end < run->row_count && run->rows[end]->process->rank == process->rank &&
               run->rows[end]->process->info.pass == process->info.pass)
            end++;
        const struct openmp_rank_time rank = measure_rank(run->rows + first, end - first);
        if (rank.threads > 1 && process->info.pass == 0 && !process->is_launcher)
            list_rank(&rank, time);
    }
}
