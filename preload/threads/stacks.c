#include "preload/threads/stacks.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/measurement/call.h"
#include "common/wire/environment.h"
#include "preload/base/settings.h"
#include "preload/ledger/writer.h"

/* A call takes 128 bytes or so. Past either number, new stacks end at their last known call. */
enum { THREAD_CALLS_MAX = 1 << 14, PROCESS_CALLS_MAX = 1 << 16 };

/* The keys of the sites that stand for no address. */
enum { UNKNOWN_CALLERS_KEY = 1, UNLISTED_CALLS_KEY, GENERATED_CODE_KEY };

#define USUAL_PERIOD_NS (4 * NS_PER_MS)

static _Atomic uint32_t process_call_count;

static uint32_t *bucket_of(struct thread_stacks *stacks, const struct ledger_call *call)
{
    return &stacks
                ->buckets[((call->key + call->parent_offset) * UINT64_C(0x9e3779b97f4a7c15) >> 40) %
                          CALL_BUCKETS];
}

static struct ledger_call *find(struct thread_stacks *stacks, const struct ledger_call *wanted)
{
    struct ledger_call *call = ledger_call_at(*bucket_of(stacks, wanted));

    while (call && (call->key != wanted->key || call->parent_offset != wanted->parent_offset))
        call = ledger_call_at(call->next_in_bucket);
    return call;
}

static struct ledger_call *add(struct thread_stacks *stacks, struct ledger_call *wanted,
                               const char *site)
{
    wanted->next_in_bucket = *bucket_of(stacks, wanted);
    struct ledger_call *added = ledger_add_call(wanted, site);

    if (added)
        *bucket_of(stacks, added) = ledger_offset_of(added);
    stacks->call_count++;
    process_call_count++;
    return added;
}

static struct ledger_call *stand_in(struct thread_stacks *stacks, const struct ledger_call *parent,
                                    uint64_t key, const char *site)
{
    struct ledger_call wanted = { .parent_offset = ledger_offset_of(parent), .key = key };
    struct ledger_call *call = find(stacks, &wanted);

    return call ? call : add(stacks, &wanted, site);
}

/* NULL if there is no room for it. */
static struct ledger_call *call_of(struct thread_stacks *stacks, const struct ledger_call *parent,
                                   const struct known_frame *frame)
{
    struct ledger_call wanted = { .parent_offset = ledger_offset_of(parent),
                                  .key = frame->pc ^ (uint64_t)(uintptr_t)frame->site.path << 16 };
    char site[REGION_NAME_MAX + 1];

    if (!frame->site.path)
        return stand_in(stacks, parent, GENERATED_CODE_KEY, GENERATED_CODE_SITE);
    struct ledger_call *call = find(stacks, &wanted);
    if (call || stacks->call_count >= THREAD_CALLS_MAX || process_call_count >= PROCESS_CALLS_MAX)
        return call;
    if (frame->kind == MODULE_WAITING || frame->kind == MODULE_SUPPORT)
        wanted.kind = frame->kind == MODULE_WAITING ? CALL_IN_WAITING : CALL_IN_SUPPORT;
    site_format(&frame->site, site);
    return add(stacks, &wanted, site);
}

/* What MPI and OpenMP do inside is none of the program's business: of their frames only the one
 * that was called stays, unless they call the program back. */
static void sample(struct thread_stacks *stacks, struct frame_registers registers, uint64_t weight)
{
    const struct stack_walker *walker = &stacks->walker;
    struct ledger_call *call = NULL;

    if (ledger_header()->process.rank >= CALL_RANKS_MAX)
        return;
    stack_walk(&stacks->walker, registers);
    if (walker->depth == 0 || walker->frames[0].kind == MODULE_RUNTIME)
        return;
    if (!walker->is_whole)
        call = stand_in(stacks, NULL, UNKNOWN_CALLERS_KEY, UNKNOWN_CALLERS_SITE);
    for (size_t level = walker->depth; level-- > 0;) {
        const struct known_frame *frame = &walker->frames[level];
        bool is_inside_waiting = call && call->kind == CALL_IN_WAITING &&
                                 (frame->kind == MODULE_WAITING || frame->kind == MODULE_SUPPORT);

        if (frame->kind == MODULE_RUNTIME || is_inside_waiting)
            continue;
        struct ledger_call *callee = call_of(stacks, call, frame);
        call = callee ? callee : stand_in(stacks, call, UNLISTED_CALLS_KEY, UNLISTED_CALLS_SITE);
        if (!callee)
            break;
    }
    if (!call)
        return;
    ledger_entry_begin_change(&call->entry);
    call->samples += weight;
    ledger_entry_end_change(&call->entry);
}

bool stacks_begin_thread(struct thread_stacks *stacks)
{
    stacks->is_on = strcmp(settings_value(ENV_STACKS, "1"), "0") != 0;
    stacks->last_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return stacks->is_on;
}

/* A long system call, or a CPU that is shared, makes one signal stand for several. */
void stacks_note_signal(struct thread_stacks *stacks, const struct frame_registers *registers)
{
    if (!stacks->is_on)
        return;
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID),
             since_ns = cpu_ns - MIN(stacks->last_cpu_ns, cpu_ns);

    stacks->last_cpu_ns = cpu_ns;
    if (registers)
        sample(stacks, *registers, MAX((since_ns + USUAL_PERIOD_NS / 2) / USUAL_PERIOD_NS, 1));
}
