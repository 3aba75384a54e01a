/* What the threads of each rank's OpenMP team do besides their work. */
#pragma once

#include "common/run/passes.h"

enum { OPENMP_RANKS_LISTED_MAX = 8 };

/* The times are means over the team's threads. */
struct openmp_rank_time {
    uint32_t rank, threads;
    char host[HOST_NAME_SIZE];
    double work_s;
    double barrier_s; /* in the barriers that the program calls, such as that after an omp for */
    double other_s;   /* in the rest of OpenMP: at the end of a parallel part, for work, in locks */
    double off_cpu_s; /* which has the waiting of threads that sleep; NaN if not known */
    double balance;   /* the mean work over the most */
};

/* Zeroed unless the run has such a team, and the engine saw its calls. */
struct openmp_time {
    uint32_t ranks;                                          /* that have one */
    struct openmp_rank_time listed[OPENMP_RANKS_LISTED_MAX]; /* the worst balance first */
    size_t listed_count;
};

void openmp_time_measure(const struct merged_rows *merged, struct openmp_time *time);
