/* A view is a run's points by one aggregation, with the totals of the whole run. It depends on no
 * roof. Only the writing of a record needs the run's rows to outlast it. */
#pragma once

#include "common/points/aggregate.h"
#include "common/points/mpi_time.h"
#include "common/points/names.h"
#include "common/points/openmp_time.h"

struct view {
    enum aggregation aggregation;
    struct points points;
    bool is_counted_by_engine;
    /* Of the whole run; NaN when not known. */
    double total_s, total_flops, total_bytes, busy_threads;
    double usable_cpus;          /* by those threads, over all hosts; 0 when not known */
    uint64_t total_instructions; /* 0 when not known */
    double total_parts[TIME_PART_COUNT];
    double outside_regions_s; /* beyond total_s, in a run that has regions */
    double stalled_s; /* for which the runtime held up main threads; total_s leaves it out */
    struct mpi_time mpi;
    struct openmp_time openmp;
};

/* One without points, whose totals are not known. */
struct view view_empty(enum aggregation aggregation);

/* Reorders the merged rows. Returns 0, or -ENOMEM with the view empty. */
int view_make(struct merged_rows *merged, enum aggregation aggregation, const char *app_name,
              struct view *view);

void view_clear(struct view *view);

/* Roughly. */
size_t view_bytes(const struct view *view);

/* What decides which views a run has, and which of them says most. */
struct run_traits {
    enum aggregation recorded; /* that it was profiled with */
    bool has_record, has_rows, has_code_rows, has_regions;
    bool has_calls;          /* named stacks, beside its code rows */
    bool counts_only_totals; /* it has counts, but its functions have none, as under papi */
};

/* Those of a run that has rows, and so far no record. */
struct run_traits run_traits_of(const struct run *run, enum aggregation recorded);

/* Whether view_make can make that view of the run's rows. */
bool run_rows_give_view(const struct run_traits *run, enum aggregation aggregation);

/* Whether its rows or its record give that view. */
bool run_has_view(const struct run_traits *run, enum aggregation aggregation);
