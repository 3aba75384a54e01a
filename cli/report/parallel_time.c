#include "cli/report/parallel_time.h"

#include "cli/formats/table.h"

enum { INDENT = 4 };

static int print_mpi_ranks(FILE *file, const struct mpi_time *time)
{
    struct table table = { .alignments = "llrrr" };

    fputc('\n', file);
    table_add_all(&table, (const char *[]){ "    Rank", "Host", "In MPI", "Useful",
                                            "Of that, off the CPU", NULL });
    for (size_t i = 0; i < time->listed_count; i++) {
        const struct mpi_rank_time *rank = &time->listed[i];

        table_add(&table, "    %u", rank->rank);
        table_add_all(&table, (const char *[]){ rank->host, phrase_for_seconds(rank->in_mpi_s).text,
                                                phrase_for_seconds(rank->useful_s).text,
                                                phrase_for_seconds(rank->off_cpu_s).text, NULL });
    }
    int result = table_print(&table, file);
    if (time->listed_count < time->ranks)
        fprintf(file, "    These are the slowest and the fastest of %u ranks.\n", time->ranks);
    return result;
}

static int print_mpi_time(FILE *file, const struct mpi_time *time)
{
    struct table table = { .alignments = "lrrr" };

    fputc('\n', file);
    paragraph_print(file, INDENT,
                    "MPI: a rank spends %s in its calls on average, and %s in MPI's start and end. "
                    "Of the first, %s is waiting for the slowest rank, which is %u on %s, and %s "
                    "is communication. Load balance is %s, and communication efficiency %s.",
                    phrase_for_seconds(time->in_mpi_s).text, phrase_for_seconds(time->start_s).text,
                    phrase_for_seconds(time->waiting_s).text, time->slowest_rank,
                    time->slowest_host, phrase_for_seconds(time->in_mpi_s - time->waiting_s).text,
                    phrase_for_share(time->load_balance).text,
                    phrase_for_share(time->communication_efficiency).text);
    table_add_all(&table, (const char *[]){ "    Call", "Mean", "Most", "On rank", NULL });
    for (const struct mpi_call_time *call = time->calls; call < time->calls + time->call_count;
         call++) {
        table_add(&table, "    %s", call->name);
        table_add(&table, "%s", phrase_for_seconds(call->mean_s).text);
        table_add(&table, "%s", phrase_for_seconds(call->most_s).text);
        table_add(&table, "%u", call->most_rank);
    }
    int result = table_print(&table, file);
    return result ? result : print_mpi_ranks(file, time);
}

static int print_openmp_time(FILE *file, const struct openmp_time *time)
{
    struct table table = { .alignments = "llrrrrrr" };

    fputc('\n', file);
    paragraph_print(
        file, INDENT,
        "OpenMP: the mean times of a rank's threads. \"Other\" is the wait at the end of "
        "a parallel part, for the next one, and for locks. A thread that sleeps while it "
        "waits is off the CPU. Balance is the mean work over the busiest thread's.");
    table_add_all(&table, (const char *[]){ "    Rank", "Host", "Threads", "Work", "Barriers",
                                            "Other", "Off the CPU", "Balance", NULL });
    for (size_t i = 0; i < time->listed_count; i++) {
        const struct openmp_rank_time *rank = &time->listed[i];

        table_add(&table, "    %u", rank->rank);
        table_add(&table, "%s", rank->host);
        table_add(&table, "%u", rank->threads);
        table_add_all(&table, (const char *[]){ phrase_for_seconds(rank->work_s).text,
                                                phrase_for_seconds(rank->barrier_s).text,
                                                phrase_for_seconds(rank->other_s).text,
                                                phrase_for_seconds(rank->off_cpu_s).text,
                                                phrase_for_share(rank->balance).text, NULL });
    }
    int result = table_print(&table, file);
    if (time->listed_count < time->ranks)
        fprintf(file, "    These have the worst balance of %u ranks.\n", time->ranks);
    return result;
}

int parallel_time_print(FILE *file, const struct view *view)
{
    int result = view->mpi.ranks ? print_mpi_time(file, &view->mpi) : 0;

    if (result == 0 && view->openmp.ranks)
        result = print_openmp_time(file, &view->openmp);
    return result;
}
