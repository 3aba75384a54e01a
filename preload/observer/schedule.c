#include "preload/observer/schedule.h"

#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/ledger/folder.h"
#include "preload/ledger/writer.h"

/* First looks may take the allowance and one part in so many of the run; other looks, only their
 * part. That is a twentieth of a run of six seconds. */
#define ALLOWANCE_NS (180 * NS_PER_MS)
enum { FIRST_LOOK_PARTS = 50, MINOR_PARTS = 60, REPEAT_PARTS = 100 };

/* Repeats get this much more, so that a run of a second or two has some. */
#define EARLY_REPEATS_NS (80 * NS_PER_MS)
enum { EARLY_REPEAT_PARTS = 12 };

/* A window may take one part in this many of what is left, so that a run with many loops still has
 * something for the last. A short one sees all but the traffic of the last cache. */
enum { LEFT_PARTS = 3 };
#define WINDOW_LOSS_MIN_NS (10 * NS_PER_MS)
#define WINDOW_LOSS_MAX_NS (60 * NS_PER_MS)
#define WINDOW_AGE_MAX_NS (150 * NS_PER_MS)

/* Threads learn of a window from their timers, which tick at least this often. */
#define JOINING_NS (12 * NS_PER_MS)

/* Hosts cannot tell each other of a window. So after their first seconds, they open one only at the
 * start of each period of the wall clock. */
#define FREE_START_NS (2 * NS_PER_S)
#define SHARED_PERIOD_NS (2 * NS_PER_S)
#define SHARED_OPENING_NS (20 * NS_PER_MS)

static struct window_schedule own_schedule, *schedule = &own_schedule;

void schedule_start(void)
{
    struct board *board = folder_attach(FOLDER_MADE_IF_NEEDED);
    uint64_t none = 0;

    schedule = board ? &board->windows : &own_schedule;
    atomic_compare_exchange_strong(&schedule->first_start_ns, &none, monotonic_ns());
    schedule->process_count++;
}

static void raise_to(_Atomic uint64_t *shared, uint64_t value)
{
    uint64_t known = *shared;

    while (known < value && !atomic_compare_exchange_weak(shared, &known, value))
        continue;
}

static bool suits_other_hosts(uint64_t age_ns)
{
    return ledger_header()->process.world_size <= schedule->process_count ||
           age_ns < FREE_START_NS ||
           clock_ns(CLOCK_REALTIME) % SHARED_PERIOD_NS < SHARED_OPENING_NS;
}

static uint64_t age_at(uint64_t now_ns)
{
    return now_ns - MIN(schedule->first_start_ns, now_ns);
}

/* Of the budget for first looks. */
static uint64_t left_ns(uint64_t now_ns, uint64_t spent_ns)
{
    uint64_t budget_ns = ALLOWANCE_NS + age_at(now_ns) / FIRST_LOOK_PARTS;

    return budget_ns - MIN(spent_ns, budget_ns);
}

static bool can_afford(uint64_t now_ns, enum urgency urgency)
{
    /* What each kind of look leaves for more urgent ones. */
    static const uint64_t reserves_ns[] = { [URGENCY_CLOSER] = 2 * WINDOW_LOSS_MAX_NS,
                                            [URGENCY_CHECK] = WINDOW_LOSS_MAX_NS,
                                            [URGENCY_FIRST] = 0 };
    uint64_t spent_ns = schedule->earlier_cost_ns + schedule->cost_ns;

    if (!suits_other_hosts(age_at(now_ns)))
        return false;
    if (urgency == URGENCY_REPEAT)
        return spent_ns < age_at(now_ns) / REPEAT_PARTS +
                              MIN(age_at(now_ns) / EARLY_REPEAT_PARTS, EARLY_REPEATS_NS);
    if (urgency == URGENCY_MINOR)
        return spent_ns < age_at(now_ns) / MINOR_PARTS;
    return left_ns(now_ns, spent_ns) > reserves_ns[urgency];
}

bool schedule_enter(uint64_t now_ns, enum urgency urgency, uint32_t *window)
{
    uint64_t opened_ns = schedule->opened_ns;
    bool is_young = now_ns < opened_ns + JOINING_NS;

    if (is_young && *window != schedule->number) {
        *window = schedule->number;
        schedule->joined_number = *window;
        return true;
    }
    bool is_in_use = is_young || now_ns < schedule->active_ns + NS_PER_MS;
    if (urgency == URGENCY_NONE || is_in_use || !can_afford(now_ns, urgency) ||
        !atomic_compare_exchange_strong(&schedule->opened_ns, &opened_ns, now_ns))
        return false;
    schedule->earlier_cost_ns += atomic_exchange(&schedule->cost_ns, 0);
    schedule->earlier_delay_ns += atomic_exchange(&schedule->delay_ns, 0);
    *window = ++schedule->number;
    return true;
}

uint64_t schedule_loss_max_ns(uint64_t now_ns)
{
    uint64_t share_ns = left_ns(now_ns, schedule->earlier_cost_ns) / LEFT_PARTS;

    return MIN(MAX(share_ns, WINDOW_LOSS_MIN_NS), WINDOW_LOSS_MAX_NS);
}

bool schedule_report(uint32_t window, uint64_t now_ns, struct window_loss loss)
{
    uint64_t age_ns = now_ns - MIN(schedule->opened_ns, now_ns);
    uint64_t lost_ns = loss.all_ns - loss.off_cpu_ns;

    if (window != schedule->number)
        return false;
    raise_to(&schedule->active_ns, now_ns);
    raise_to(&schedule->delay_ns, loss.all_ns);
    /* Threads that joined at different times can hold each other up in turn. */
    raise_to(
        &schedule->cost_ns,
        MIN(age_ns, lost_ns + (schedule->joined_number == window ? MIN(lost_ns, JOINING_NS) : 0)));
    return lost_ns < schedule_loss_max_ns(now_ns) && age_ns < WINDOW_AGE_MAX_NS + loss.off_cpu_ns;
}

uint64_t schedule_delay_ns(void)
{
    return schedule->earlier_delay_ns + schedule->delay_ns;
}

uint64_t schedule_last_active_ns(void)
{
    return schedule->active_ns;
}
