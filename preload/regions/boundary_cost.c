#include "preload/regions/boundary_cost.h"

#include <signal.h>

#include "preload/base/seccomp.h"
#include "preload/engine/gate.h"
#include "preload/process/process.h"
#include "preload/threads/threads.h"

enum { BATCHES = 9, PAIRS_PER_BATCH = 16 };

struct boundary_cost boundary_cost;

/* Regions that are in no table, and whose rows no reader shows. The engine checks on the process
 * for each outermost one, so there is only one of those. */
enum { ALL, OUTER, INNER, REGION_COUNT };
static const char names[REGION_COUNT][2] = { "a", "o", "i" };
static struct region regions[REGION_COUNT];
static struct thread *measuring_thread;

static void prepare(UNUSED void *data, UNUSED size_t number)
{
    struct thread *thread = process_start() == 0 ? threads_add_for_regions() : NULL;

    if (!thread || thread->regions.depth > 0)
        return;
    rows_lock(&thread->rows);
    thread->rows.hides_new_rows = true;
    for (uint32_t i = 0; i < REGION_COUNT; i++) {
        regions[i] = (struct region){ .name = { names[i], 1 },
                                      .number = REGIONS_PER_THREAD_MAX + i,
                                      .others.next_probe_ns = UINT64_MAX };
        *region_table_guess(&thread->regions.table, names[i]) = &regions[i];
    }
    rows_unlock(&thread->rows);
    measuring_thread = thread;
}

static void clean_up(UNUSED void *data, UNUSED size_t number)
{
    for (size_t i = 0; i < REGION_COUNT; i++)
        *region_table_guess(&measuring_thread->regions.table, names[i]) = NULL;
    measuring_thread->rows.hides_new_rows = false;
}

static uint64_t time_of(const struct region *region)
{
    return region->last_row ? region->last_row->totals.time_ns : 0;
}

/* Sorts them. qsort may call malloc. */
static uint64_t median(uint64_t values[BATCHES])
{
    for (size_t sorted = 1; sorted < BATCHES; sorted++) {
        for (size_t i = sorted; i > 0 && values[i] < values[i - 1]; i--) {
            uint64_t larger = values[i - 1];

            values[i - 1] = values[i];
            values[i] = larger;
        }
    }
    return values[BATCHES / 2];
}

static void time_empty_regions(region_boundary *begin, region_boundary *end)
{
    uint64_t inside_ns[BATCHES], between_ns[BATCHES];

    begin(names[ALL], 1);
    for (size_t batch = 0; batch < BATCHES; batch++) {
        uint64_t outer_before_ns = time_of(&regions[OUTER]),
                 inner_before_ns = time_of(&regions[INNER]);

        begin(names[OUTER], 1);
        for (size_t pair = 0; pair < PAIRS_PER_BATCH; pair++) {
            begin(names[INNER], 1);
            end(names[INNER], 1);
        }
        end(names[OUTER], 1);
        inside_ns[batch] = time_of(&regions[INNER]) - inner_before_ns;
        between_ns[batch] = time_of(&regions[OUTER]) - outer_before_ns - inside_ns[batch];
    }
    end(names[ALL], 1);
    boundary_cost.before_end_ns = median(inside_ns) / PAIRS_PER_BATCH;
    boundary_cost.before_begin_ns = median(between_ns) / (PAIRS_PER_BATCH + 1);
}

/* A handler's regions would be hidden with ours, so signals wait. */
void boundary_cost_measure(region_boundary *begin, region_boundary *end)
{
    const kernel_sigset all_signals = ~(kernel_sigset)0;
    kernel_sigset mask = 0;

    if (atomic_exchange(&boundary_cost.is_claimed, true) || process_is_sandboxed)
        return;
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_BLOCK, &all_signals, &mask, sizeof(mask));
    gate_call(prepare, NULL, 0);
    if (measuring_thread) {
        time_empty_regions(begin, end);
        gate_call(clean_up, NULL, 0);
    }
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
}
