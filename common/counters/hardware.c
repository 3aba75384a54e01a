#include "common/counters/hardware.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "common/base/text.h"
#include "common/wire/environment.h"

enum { TEST_OPERATIONS = 2000 };

/* Sets the obstacle, and returns -EOPNOTSUPP. */
__attribute__((format(printf, 2, 3))) static int refuse(struct hardware *hardware,
                                                        const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(hardware->obstacle, sizeof(hardware->obstacle), format, arguments);
    va_end(arguments);
    return -EOPNOTSUPP;
}

/* A group that is too large does not open. One that only lacks the counter of the NMI watchdog
 * opens, but cannot be read. */
static bool counters_fit(const struct recipe_event *const *events, size_t count, void *pmu)
{
    struct counter_list list = { .count = count };
    struct counter_group group;
    struct reading unused = { 0 };

    for (size_t i = 0; i < count; i++)
        list.codes[i] = pmu_encode(pmu, events[i]);
    bool fits = counter_group_open(&group, &list, GROUP_PROBE, 0) == 0 &&
                counter_group_add_to(&group, 0, &unused) == 0;
    counter_group_close(&group);
    return fits;
}

/* NULL if it has none. */
static const struct recipe_event *first_of_role(const struct recipe *recipe, enum event_role role)
{
    const struct recipe_event *entry = recipe->events;

    while (entry->name && entry->role != role)
        entry++;
    return entry->name ? entry : NULL;
}

static size_t copies_that_fit(struct pmu *pmu, enum event_role role)
{
    const struct recipe_event *copies[EVENT_MAX];
    size_t count = 0;

    for (; count < EVENT_MAX; count++) {
        copies[count] = first_of_role(pmu->recipe, role);
        if (!counters_fit(copies, count + 1, pmu))
            break;
    }
    return count;
}

static bool kernel_is_older_than(unsigned long major, unsigned long minor)
{
    struct utsname system;
    char *rest;

    if (uname(&system) != 0)
        return false;
    unsigned long own_major = strtoul(system.release, &rest, 10);
    if (own_major != major)
        return own_major < major;
    return *rest == '.' && strtoul(rest + 1, NULL, 10) < minor;
}

/* Linux pairs the counters from 5.6 on. Distributions have taken that into older kernels, which
 * shows in that fewer FLOP events fit than others. */
static bool lacks_pairing(struct pmu *pmu)
{
    if (!pmu->recipe->pairs_flop_counters || !kernel_is_older_than(5, 6))
        return false;
    size_t flop_events = copies_that_fit(pmu, EVENT_FLOPS);
    return flop_events > 0 && flop_events == copies_that_fit(pmu, EVENT_ACCESSES);
}

static int choose_recipe(struct hardware *hardware, bool has_presets)
{
    struct pmu *pmu = &hardware->pmu;

    pmu_detect(pmu);
    if (!pmu->recipe && pmu->is_known_to_libpfm)
        pmu->recipe = recipe_for_pmu("presets");
    if (!pmu->recipe)
        return refuse(hardware,
                      "carm has no counter recipe for this CPU%s%s; set " ENV_PMU
                      " to a similar one "
                      "from 'carm doctor', or use --backend dbi",
                      *pmu->name ? ", " : "", pmu->name);
    if (pmu->recipe->source == EVENTS_PAPI_PRESETS && !has_presets)
        return refuse(
            hardware,
            "this CPU, %s, has only PAPI's presets; those need --backend papi, libpapi and "
            "a program with regions that does not call PAPI_start",
            pmu->name);
    if (lacks_pairing(pmu))
        return refuse(hardware,
                      "this kernel gives the FLOP event of %s one counter where it needs two, so "
                      "it would read low; use Linux 5.6 or later, or --backend dbi",
                      pmu->recipe->family);
    return 0;
}

static void list_pass(struct hardware *hardware, uint32_t pass)
{
    const struct counter_plan *plan = &hardware->plan;
    struct counter_list *list = &hardware->list;

    list->is_hybrid = *hardware->pmu.performance_cpus;
    for (size_t i = 0; i < plan->set.count; i++) {
        if (plan->set.events[i].pass != pass)
            continue;
        if (hardware->pmu.recipe->source != EVENTS_PAPI_PRESETS)
            list->codes[list->count] = pmu_encode(&hardware->pmu, plan->entries[i]);
        list->slots[list->count++] = (uint8_t)i;
    }
}

int hardware_prepare(struct hardware *hardware, const struct counter_request *request,
                     uint32_t pass, fit_test *presets_fit)
{
    int error = pmu_is_bypassed() ? 0 : pmu_try_access();

    *hardware = (struct hardware){ 0 };
    if (error) {
        pmu_explain_access(error, hardware->obstacle, sizeof(hardware->obstacle));
        return error;
    }
    error = choose_recipe(hardware, presets_fit);
    if (error)
        return error;
    const struct recipe *recipe = hardware->pmu.recipe;
    const struct counter_planner planner = {
        .recipe = recipe,
        .request = *request,
        .sve_bits = sve_vector_bits(),
        .fits = recipe->source == EVENTS_PAPI_PRESETS ? presets_fit : counters_fit,
        .context = &hardware->pmu,
    };
    error = counter_plan_make(&planner, &hardware->plan);
    if (error == -EINVAL)
        return refuse(hardware, "%s has no FLOP event for that --isa; name an ISA of this CPU",
                      recipe->family);
    if (error)
        return refuse(
            hardware,
            "none of the events of %s can be opened; stop other users of the counters, or "
            "use --backend dbi",
            recipe->family);
    list_pass(hardware, pass);
    if (pmu_may_miss_cores(&hardware->pmu))
        snprintf(hardware->caveat, sizeof(hardware->caveat),
                 "the efficiency cores of this CPU count no FLOPs; run the command under 'taskset "
                 "-c %s', or use --backend dbi",
                 hardware->pmu.performance_cpus);
    else if (recipe->caveat)
        text_copy(hardware->caveat, sizeof(hardware->caveat), recipe->caveat);
    return 0;
}

/* The recipe's first FLOP event sees scalar f64 arithmetic, whatever the plan has narrowed to. A
 * hypervisor can let an event be opened and yet keep it at zero. */
static bool sees_arithmetic(const struct pmu *pmu)
{
    const struct recipe_event *entry = first_of_role(pmu->recipe, EVENT_FLOPS);
    struct counter_group group;
    struct reading seen = { 0 };
    volatile double sum = 0;

    if (!entry)
        return false;
    const struct counter_list list = { .codes = { pmu_encode(pmu, entry) }, .count = 1 };
    if (counter_group_open(&group, &list, GROUP_THREAD, 0) != 0)
        return false;
    for (int i = 0; i < TEST_OPERATIONS; i++)
        sum = sum + 1;
    counter_group_add_to(&group, 0, &seen);
    counter_group_close(&group);
    return seen.events[0] >= TEST_OPERATIONS / 2;
}

int hardware_check_flops(struct hardware *hardware)
{
    if (*hardware->caveat)
        return refuse(hardware, "%s", hardware->caveat);
    if (!sees_arithmetic(&hardware->pmu))
        return refuse(hardware, "the FLOP counter opens, but does not count; have the hypervisor "
                                "pass it through, or use --backend dbi");
    return 0;
}

int hardware_check_point(struct hardware *hardware, const struct counter_request *request)
{
    int result = hardware_check_flops(hardware);

    if (result)
        return result;
    const char *flaw = counter_plan_flaw(&hardware->plan, request->metrics);
    return flaw ? refuse(hardware, "%s", flaw) : 0;
}

static bool lacks_precision(const struct event_set *set)
{
    bool counts_flops = false;

    for (size_t i = 0; i < set->count; i++) {
        if (set->events[i].precision_bits)
            return false;
        counts_flops |= set->events[i].role == EVENT_FLOPS;
    }
    return counts_flops && !set->declared_precision_bits;
}

void hardware_describe(const struct hardware *hardware, const char *reader, char *text, size_t size)
{
    const struct event_set *set = &hardware->plan.set;
    char width[96];

    if (event_set_counts_widths(set))
        snprintf(width, sizeof(width), "as wide as the FP operands");
    else if (set->most_access_bits)
        snprintf(width, sizeof(width), "of %u to %u bytes each", set->assumed_access_bits / 8,
                 set->most_access_bits / 8);
    else
        snprintf(width, sizeof(width), "of %u bytes each, as declared",
                 set->assumed_access_bits / 8);
    snprintf(text, size, "the counters of %s, through %s; accesses are taken to be %s%s",
             hardware->pmu.recipe->family, reader, width,
             lacks_precision(set) ? ", and FLOPs to be f64, for want of --data-type" : "");
}
