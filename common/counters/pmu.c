#include "common/counters/pmu.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>

#if WITH_PAPI
#include <perfmon/pfmlib_perf_event.h>
#else
#include <linux/perf_event.h>
#endif

#include "common/base/array.h"
#include "common/base/library.h"
#include "common/base/system_files.h"
#include "common/base/text.h"
#include "common/wire/environment.h"

#define HYBRID_PMU "/sys/bus/event_source/devices/cpu_core"

int kernel_setting_read(const char *name, long *value)
{
    char line[LINE_SIZE];
    int result = read_first_line(open_formatted("/proc/sys/kernel/%s", name), line);

    if (result)
        return result;
    *value = strtol(line, NULL, 10);
    return 0;
}

int pmu_try_access(void)
{
    const struct counter_list instructions = {
        .codes = { { PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0 } },
        .count = 1,
    };
    struct counter_group group;
    int result = counter_group_open(&group, &instructions, GROUP_THREAD, 0);

    counter_group_close(&group);
    return result;
}

void pmu_explain_access(int error, char *text, size_t size)
{
    bool is_refused = error == -EACCES || error == -EPERM;
    long paranoia;

    if (is_refused && kernel_setting_read("perf_event_paranoid", &paranoia) == 0 && paranoia > 2)
        snprintf(text, size,
                 "kernel.perf_event_paranoid is %ld, which forbids counters; have root run 'sysctl "
                 "kernel.perf_event_paranoid=2', or use --backend dbi",
                 paranoia);
    else if (is_refused || error == -ENOSYS)
        snprintf(text, size,
                 "there is no permission for perf_event_open (%s), as in a container; allow it "
                 "there (docker --cap-add PERFMON) and keep kernel.perf_event_paranoid at 2 or "
                 "less, or use --backend dbi",
                 strerror(-error));
    else if (error == -ENOENT || error == -ENODEV || error == -EOPNOTSUPP)
        snprintf(text, size,
                 "the kernel sees no hardware counters (no PMU), as in most virtual machines; turn "
                 "on the hypervisor's virtual PMU, or use --backend dbi");
    else
        snprintf(text, size, "perf_event_open fails (%s); use --backend dbi", strerror(-error));
}

bool pmu_is_bypassed(void)
{
    const char *forced = getenv(ENV_PMU);
    const struct recipe *recipe = forced ? recipe_for_pmu(forced) : NULL;

    return recipe && recipe->source == EVENTS_SOFTWARE;
}

#if WITH_PAPI

/* A newer libpfm4 has more PMUs than the header that we were built with. */
enum { PMU_NUMBER_LIMIT = 4096 };

static struct {
    __typeof__(pfm_initialize) *pfm_initialize;
    __typeof__(pfm_get_pmu_info) *pfm_get_pmu_info;
    __typeof__(pfm_get_os_event_encoding) *pfm_get_os_event_encoding;
} pfm;

static void ask_libpfm(struct pmu *pmu)
{
    static const struct library_import imports[] = {
        LIBRARY_IMPORT(pfm, pfm_initialize),
        LIBRARY_IMPORT(pfm, pfm_get_pmu_info),
        LIBRARY_IMPORT(pfm, pfm_get_os_event_encoding),
    };

    if (library_load("libpfm.so.4", imports, ARRAY_LENGTH(imports)) != 0 ||
        pfm.pfm_initialize() != PFM_SUCCESS)
        return;
    for (unsigned number = 0; number < PMU_NUMBER_LIMIT && !pmu->recipe; number++) {
        pfm_pmu_info_t info = { .size = sizeof(info) };

        /* ix86arch is the handful of events that every Intel CPU has. */
        if (pfm.pfm_get_pmu_info(number, &info) != PFM_SUCCESS || !info.is_present ||
            info.type != PFM_PMU_TYPE_CORE || strcmp(info.name, "ix86arch") == 0)
            continue;
        text_copy(pmu->name, sizeof(pmu->name), info.name);
        pmu->recipe = recipe_for_pmu(info.name);
        pmu->is_known_to_libpfm = true;
    }
}

/* Leaves `code` as it is if libpfm4 does not know the event. */
static void encode_with_libpfm(const char *name, struct counter_code *code)
{
    struct perf_event_attr attributes = { 0 };
    pfm_perf_encode_arg_t encoding = { .attr = &attributes, .size = sizeof(encoding) };

    if (pfm.pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) == PFM_SUCCESS)
        *code = (struct counter_code){ attributes.type, attributes.config, attributes.config1 };
}

#endif

static void use_recipe(struct pmu *pmu, const struct recipe *recipe, const char *name)
{
    if (!recipe || recipe == pmu->recipe)
        return;
    pmu->recipe = recipe;
    if (recipe->source != EVENTS_RAW)
        return;
    pmu->is_known_to_libpfm = false;
    text_copy(pmu->name, sizeof(pmu->name), name ? name : recipe->pmus[0]);
}

void pmu_detect(struct pmu *pmu)
{
    const char *forced = getenv(ENV_PMU);
    char line[LINE_SIZE];

    *pmu = (struct pmu){ .raw_type = PERF_TYPE_RAW };
#if WITH_PAPI
    ask_libpfm(pmu);
#endif
    if (forced && *forced) {
        const struct recipe *recipe = recipe_for_pmu(forced);

        use_recipe(pmu, recipe, forced);
        if (!recipe) {
            *pmu = (struct pmu){ 0 };
            text_copy(pmu->name, sizeof(pmu->name), forced);
        }
    } else if (!(pmu->is_known_to_libpfm && getenv("LIBPFM_FORCE_PMU"))) {
        struct machine machine;

        machine_detect_cpu("", &machine);
        use_recipe(pmu, recipe_choose(&machine, pmu->name), NULL);
    }
    if (pmu->recipe && pmu->recipe->source == EVENTS_RAW &&
        read_first_line(open_formatted(HYBRID_PMU "/type"), line) == 0) {
        pmu->raw_type = (uint32_t)strtoul(line, NULL, 10);
        if (read_first_line(open_formatted(HYBRID_PMU "/cpus"), line) == 0)
            text_copy(pmu->performance_cpus, sizeof(pmu->performance_cpus), line);
    }
}

struct counter_code pmu_encode(const struct pmu *pmu, const struct recipe_event *event)
{
    struct counter_code code = { pmu->raw_type, event->code, 0 };

    if (pmu->recipe->source == EVENTS_SOFTWARE)
        return (struct counter_code){ PERF_TYPE_SOFTWARE, event->code, 0 };
#if WITH_PAPI
    if (pmu->is_known_to_libpfm)
        encode_with_libpfm(event->name, &code);
#endif
    return code;
}

bool pmu_may_miss_cores(const struct pmu *pmu)
{
    struct cpu_list performance;
    cpu_set_t allowed;

    if (!*pmu->performance_cpus || sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
        return *pmu->performance_cpus;
    cpu_list_parse(pmu->performance_cpus, &performance);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && !performance.has[cpu])
            return true;
    }
    return false;
}

uint32_t sve_vector_bits(void)
{
#ifdef __aarch64__
    int state = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);

    if (state > 0)
        return 8 * (state & PR_SVE_VL_LEN_MASK);
#endif
    return 0;
}
