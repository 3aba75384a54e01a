/* Everything that the processes of one profiled command have reported. Not thread-safe. */
#pragma once

#include "common/measurement/site.h"
#include "common/run/call_graph.h"
#include "common/run/kept_row.h"
#include "common/run/name_set.h"

/* A process_info as a run keeps it. The strings and the events are the run's, and all of its
 * processes share those that are equal. */
struct kept_info {
    uint64_t id, start_ns, lifetime_ns, stalled_ns;
    uint32_t pass;
    int32_t rank;
    uint32_t world_size, pid, end_signal, sample_period_ns;
    bool has_regions, has_ledger_file, knows_off_cpu, started_programs;
    struct cpu_quota quota;
    char *host, *name, *source, *source_reason;
    const struct event_set *events;
};

/* The process_info that it was made from. */
void kept_info_expand(const struct kept_info *kept, struct process_info *info);

struct run_process {
    struct kept_info info;
    enum process_state state;
    uint64_t sequence; /* of the newest snapshot taken in */
    uint32_t rank;     /* the label; set by run_label */
    uint32_t machine;  /* for the collector: its number among the run's machines, from 1; or 0 */
    size_t row_count;
    struct sampled_call *calls; /* by id; their sites are shared like the names of rows */
    size_t call_count;
    bool has_regions, has_whole_rows;
    bool is_launcher; /* and so has no rank and is in no point; set by run_label */
};

struct run_row {
    struct kept_row row; /* the name is valid UTF-8, and shared by the run's rows of that name */
    struct run_process *process;
    uint32_t thread; /* the label; set by run_label */
    /* NULL unless this is a code row of a function that was sampled often enough, or a sum of a
     * file's other rows. The run's. */
    const struct code_place *place;
};

struct run {
    struct run_process **processes;
    size_t process_count;
    struct run_row **rows;
    size_t row_count;
    struct notice *notices; /* the first of each kind and region */
    size_t notice_count;
    bool has_regions, has_other_rows; /* among `rows`: of that kind, and of any other */
    struct call_graph call_graph;     /* empty until the collector has named the calls */
    bool has_evidence;
    bool has_rows_outside_regions; /* that run_keep_only_regions_if_any would drop */
    uint32_t missing_ranks;        /* that were started and never reported; set by run_assess */
    bool lacks_processes;          /* that could not be followed; likewise */
    size_t bytes;                  /* that it holds, roughly */
    size_t bytes_max;              /* past which it takes no new process or row; 0: no limit */
    struct name_set names;
    void *process_index, *event_sets, *places; /* tsearch trees */
    struct run_row **row_table;                /* a hash table */
    size_t table_size, table_used;
    struct row_block *blocks; /* which own the rows; the newest first */
};

/* A zeroed run is an empty one. This frees what it holds and makes it empty again. */
void run_clear(struct run *run);

/* Finds the process by its id, or adds it. Owned by the run. NULL when out of memory. */
struct run_process *run_process(struct run *run, const struct process_info *info);

/* Replaces what is known of the process; but once it has rows, the number of its events stays.
 * Returns 0, or -ENOMEM with the process unchanged. */
int run_update_process(struct run *run, struct run_process *process,
                       const struct process_info *info);

/* Gives the row a copy of `place`, which it shares with the run's other rows there. NULL strings
 * become empty. Returns 0 or -ENOMEM. */
int run_place_row(struct run *run, struct run_row *row, const struct code_place *place);

/* Once any process has regions, the points are made from regions and the code inside them. */
void run_keep_only_regions_if_any(struct run *run);

/* The kind of the rows that its points are made from, which is never ROW_CODE. */
enum row_kind run_row_kind(const struct run *run);

/* Whether it stands for no process, and only brings notices of what could not be measured. */
static inline bool run_process_is_placeholder(const struct run_process *process)
{
    return !*process->info.source && process->row_count == 0;
}

/* Leaves out the placeholders. */
size_t run_count_real_processes(const struct run *run);

/* Whether the process gives the points nothing, and has no ledger file to tell how it ended: such
 * as a wrapper on another host, which is last seen running because it calls exec. */
static inline bool run_can_do_without(const struct run *run, const struct run_process *process)
{
    return run->has_regions && process->has_whole_rows && !process->has_regions &&
           !process->info.has_ledger_file;
}

/* Whether the labelled run's points leave the process out, and so do its stored rows. */
static inline bool run_omits(const struct run *run, const struct run_process *process)
{
    return process->is_launcher || (run->has_regions && !process->has_regions);
}

/* Totals are cumulative, so `row` replaces an earlier one of its thread, kind, name and path.
 * Both functions copy their argument and return 0 or -ENOMEM. */
int run_put_row(struct run *run, struct run_process *process, const struct row *row);
int run_put_notice(struct run *run, const struct notice *notice);

/* Likewise. */
int run_put_call(struct run *run, struct run_process *process, const struct sampled_call *call);

/* NULL if it has none of that id. */
struct sampled_call *run_process_call(const struct run_process *process, uint32_t id);

/* The rows so far will not be replaced, so the run need not find them. That keeps the putting of
 * later ones within the CPU's caches. */
void run_seal_rows(struct run *run);

/* The row that `row` would replace, or NULL. */
const struct run_row *run_find_row(const struct run *run, struct run_process *process,
                                   const struct row *row);
