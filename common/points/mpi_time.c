#include "common/points/mpi_time.h"

#include <math.h>
#include <strings.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"

struct rank_time {
    const struct run_process *process;
    double all_s, start_s, in_mpi_s, off_cpu_s;
};

struct call_sum {
    const char *name;
    double all_s, most_s, rank_s; /* the last is of the rank at hand */
    uint32_t rank, most_rank;
};

struct sums {
    struct rank_time *ranks;
    size_t rank_count;
    struct call_sum *calls;
    size_t call_count;
};

/* Fortran's bindings go by these names too. */
static bool is_mpi_call(const char *function)
{
    return strncasecmp(function, "MPI_", 4) == 0 || strncasecmp(function, "PMPI_", 5) == 0 ||
           text_starts_with(function, "ompi_");
}

static int add_call(struct sums *sums, const char *name, uint32_t rank, double seconds)
{
    size_t index = 0;

    while (index < sums->call_count && strcmp(sums->calls[index].name, name) != 0)
        index++;
    if (index == sums->call_count &&
        ARRAY_APPEND(sums->calls, sums->call_count, (struct call_sum){ .name = name }))
        return -ENOMEM;
    struct call_sum *call = &sums->calls[index];
    call->rank_s = (call->rank == rank ? call->rank_s : 0) + seconds;
    call->rank = rank;
    call->all_s += seconds;
    if (call->rank_s > call->most_s) {
        call->most_s = call->rank_s;
        call->most_rank = rank;
    }
    return 0;
}

/* A labelled run's rows are in the order of their ranks. */
static int add_row(struct sums *sums, const struct run_row *row)
{
    double seconds = (double)row->row.totals.time_ns / (double)NS_PER_S;

    if ((sums->rank_count == 0 ||
         sums->ranks[sums->rank_count - 1].process->rank != row->process->rank) &&
        ARRAY_APPEND(sums->ranks, sums->rank_count, (struct rank_time){ .process = row->process }))
        return -ENOMEM;
    struct rank_time *rank = &sums->ranks[sums->rank_count - 1];
    if (row->row.kind != ROW_CODE) {
        rank->all_s += row->row.outermost ? seconds : 0;
        rank->off_cpu_s +=
            row->row.outermost ? (double)row->row.totals.off_cpu_ns / (double)NS_PER_S : 0;
    } else if (row->place && strcmp(row->place->function, MPI_START_FUNCTION_NAME) == 0) {
        rank->start_s += seconds;
    } else if (row->place && row->row.totals.waiting_ns > 0 && is_mpi_call(row->place->function)) {
        rank->in_mpi_s += seconds;
        return add_call(sums, row->place->function, row->process->rank, seconds);
    }
    return 0;
}

static int compare_longest_first(const void *left, const void *right)
{
    const struct call_sum *a = left, *b = right;

    return COMPARE(b->all_s, a->all_s);
}

static void list_calls(struct sums *sums, struct mpi_time *time)
{
    qsort(sums->calls, sums->call_count, sizeof(*sums->calls), compare_longest_first);
    time->call_count = MIN(sums->call_count, MPI_CALLS_MAX);
    for (size_t i = 0; i < time->call_count; i++) {
        const struct call_sum *sum = &sums->calls[i];

        time->calls[i] = (struct mpi_call_time){ .mean_s = sum->all_s / time->ranks,
                                                 .most_s = sum->most_s,
                                                 .most_rank = sum->most_rank };
        text_copy_whole_characters(time->calls[i].name, sizeof(time->calls[i].name), sum->name);
    }
}

static double useful_seconds(const struct rank_time *rank)
{
    return fmax(rank->all_s - rank->start_s - rank->in_mpi_s, 0);
}

static int compare_slowest_first(const void *left, const void *right)
{
    return COMPARE(useful_seconds(right), useful_seconds(left));
}

static void list_ranks(struct sums *sums, struct mpi_time *time)
{
    qsort(sums->ranks, sums->rank_count, sizeof(*sums->ranks), compare_slowest_first);
    time->listed_count = MIN(sums->rank_count, MPI_RANKS_LISTED_MAX);
    for (size_t i = 0; i < time->listed_count; i++) {
        size_t skipped = i < MPI_RANKS_LISTED_MAX / 2 ? 0 : sums->rank_count - time->listed_count;
        const struct rank_time *rank = &sums->ranks[i + skipped];

        time->listed[i] =
            (struct mpi_rank_time){ .rank = rank->process->rank,
                                    .useful_s = useful_seconds(rank),
                                    .in_mpi_s = rank->in_mpi_s,
                                    .off_cpu_s =
                                        rank->process->info.knows_off_cpu ? rank->off_cpu_s : NAN };
        text_copy(time->listed[i].host, sizeof(time->listed[i].host), rank->process->info.host);
    }
}

static void set_efficiencies(const struct sums *sums, struct mpi_time *time)
{
    double mean_useful_s = 0, most_useful_s = 0, longest_s = 0;

    for (const struct rank_time *rank = sums->ranks; rank < sums->ranks + sums->rank_count;
         rank++) {
        double useful_s = useful_seconds(rank);

        time->start_s += rank->start_s / time->ranks;
        time->in_mpi_s += rank->in_mpi_s / time->ranks;
        mean_useful_s += useful_s / time->ranks;
        longest_s = fmax(longest_s, useful_s + rank->in_mpi_s);
        if (useful_s < most_useful_s)
            continue;
        most_useful_s = useful_s;
        time->slowest_rank = rank->process->rank;
        text_copy(time->slowest_host, sizeof(time->slowest_host), rank->process->info.host);
    }
    time->waiting_s = fmin(most_useful_s - mean_useful_s, time->in_mpi_s);
    time->load_balance = mean_useful_s / most_useful_s;
    time->communication_efficiency = most_useful_s / longest_s;
}

int mpi_time_measure(const struct merged_rows *merged, struct mpi_time *time)
{
    const struct run *run = merged->run;
    struct sums sums = { 0 };
    int result = 0;

    *time = (struct mpi_time){ 0 };
    /* Only the engine names the calls, and with several passes its times are not the run's. */
    if (!run || !run->has_other_rows || merged->passes > 1)
        return 0;
    for (size_t i = 0; result == 0 && i < run->row_count; i++) {
        const struct run_row *row = run->rows[i];

        if (row->thread == 0 && row->process->info.pass == 0 && !row->process->is_launcher)
            result = add_row(&sums, row);
    }
    if (result == 0 && sums.rank_count > 1 && sums.call_count > 0) {
        time->ranks = (uint32_t)sums.rank_count;
        set_efficiencies(&sums, time);
        list_calls(&sums, time);
        list_ranks(&sums, time);
    }
    free(sums.ranks);
    free(sums.calls);
    return result;
}
