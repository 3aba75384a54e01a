/* What a job's ranks spend in MPI, and the efficiencies of the POP method. A rank stands for its
 * first thread, and the time of MPI's start and end is left out. */
#pragma once

#include "common/run/passes.h"

enum { MPI_CALLS_MAX = 6, MPI_RANKS_LISTED_MAX = 8 };

struct mpi_rank_time {
    uint32_t rank;
    char host[HOST_NAME_SIZE];
    double useful_s, in_mpi_s;
    double off_cpu_s; /* a part of the useful time, wherever it was spent; NaN if not known */
};

struct mpi_call_time {
    char name[48];
    double mean_s, most_s; /* over the ranks */
    uint32_t most_rank;
};

/* Zeroed unless the run has several ranks, and the engine saw their calls. */
struct mpi_time {
    uint32_t ranks;
    double start_s; /* these three are means */
    double in_mpi_s;
    double waiting_s; /* the part of that which the slowest rank's longer work explains */
    double load_balance, communication_efficiency;
    uint32_t slowest_rank; /* which spends longest outside MPI */
    char slowest_host[HOST_NAME_SIZE];
    struct mpi_call_time calls[MPI_CALLS_MAX]; /* the longest first */
    size_t call_count;
    /* The slowest first. Of a larger job, half are the slowest and half the fastest. */
    struct mpi_rank_time listed[MPI_RANKS_LISTED_MAX];
    size_t listed_count;
};

/* Returns 0 or -ENOMEM. */
int mpi_time_measure(const struct merged_rows *merged, struct mpi_time *time);
