/* Checks the options against the machine, and fills in what they leave open. */
#include <errno.h>
#include <inttypes.h>

#include "cli/bench/plan/plan.h"
#include "cli/bench/plan/sizes.h"
#include "cli/bench/progress/progress.h"
#include "common/console/units.h"

static int check_isas(const struct benchmark_config *config, const struct family_patterns *family)
{
    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!set_has(config->isas, isa))
            continue;
        if (!patterns_of(isa)) {
            report_error("there are no kernels for %s, a draft that RVV 1.0 replaced",
                         isa_names[isa]);
            log_hint("choose --isa riscv_rvv or riscv");
            return -EINVAL;
        }
        if (patterns_of(isa)->family != family) {
            report_error("%s builds for %s, and %s is an ISA of %s", config->compiler, family->name,
                         isa_names[isa], patterns_of(isa)->family->name);
            log_hint("a run has one family; for another, give its --compiler and a --sim-cmd");
            return -EINVAL;
        }
    }
    return 0;
}

static int resolve_threads(struct number_list *threads, const struct topology *topology)
{
    if (threads->count == 0)
        *threads = (struct number_list){ { 1, topology->usable_cores },
                                         topology->usable_cores > 1 ? 2 : 1 };
    for (size_t i = 0; i < threads->count; i++) {
        if (threads->items[i] > topology->cpu_count) {
            report_error("%" PRIu64 " threads need as many CPUs, and this process may use %zu",
                         threads->items[i], topology->cpu_count);
            log_hint("choose fewer --threads, or start carm on a larger CPU set");
            return -EINVAL;
        }
        if (topology->usable_cores < topology->core_count &&
            threads->items[i] > topology->usable_cores)
            log_warning("%" PRIu64 " threads need more CPU time than this process's quota allows, "
                        "so their roofs will be doubtful",
                        threads->items[i]);
    }
    return 0;
}

static int resolve_levels(struct number_list *levels, const struct topology *topology)
{
    const struct number_list asked = *levels;
    uint32_t listed = 0;

    levels->count = 0;
    for (size_t i = 0; i < asked.count; i++) {
        bool is_all = asked.items[i] == LEVEL_COUNT;

        if (!is_all && !topology_has(topology, asked.items[i])) {
            report_error("this machine reports no %s", roof_level_names[asked.items[i]]);
            log_hint("leave it out of --mem-target, or describe it with --topology-config");
            return -EINVAL;
        }
        for (enum roof_level level = 0; level < LEVEL_COUNT; level++) {
            if ((is_all || level == asked.items[i]) && topology_has(topology, level) &&
                !set_has(listed, level)) {
                levels->items[levels->count++] = level;
                listed |= 1U << level;
            }
        }
    }
    return 0;
}

static int check_lengths(const struct benchmark_config *config, const struct topology *topology)
{
    const struct number_list *sizes = &config->sizes, *layouts = &config->layouts;

    if (sizes->count && sizes->count != config->levels.count &&
        !(sizes->count == 1 && sizes->items[0] == 0)) {
        report_error("--mem-test-sizes needs a value for each selected level: %zu, not %zu",
                     config->levels.count, sizes->count);
        log_hint("write auto for some, or select fewer with --mem-target");
        return -EINVAL;
    }
    if (layouts->count > 1 && layouts->count != topology->cache_count + 1) {
        report_error("--mem-layouts needs one value, or one for each of the machine's %zu levels",
                     topology->cache_count + 1);
        return -EINVAL;
    }
    return 0;
}

/* The record would carry the level's name, and replace its true roof. */
static void warn_of_misplaced_sizes(const struct benchmark_config *config,
                                    const struct topology *topology)
{
    if (config->test == TEST_ARITHMETIC || config->test == TEST_SWEEP)
        return;
    for (size_t i = 0; i < config->sizes.count; i++) {
        uint64_t bytes = config->sizes.items[i];

        for (size_t team = 0; bytes && team < config->threads.count; team++) {
            enum roof_level holder =
                level_holding(topology, bytes, (uint32_t)config->threads.items[team]);

            if (holder != config->levels.items[i]) {
                log_warning("%s a thread sits in %s, but will be recorded as %s",
                            size_format(bytes).text, roof_level_names[holder],
                            roof_level_names[config->levels.items[i]]);
                break;
            }
        }
    }
}

static void warn_of_idle_options(const struct benchmark_config *config,
                                 const struct topology *topology,
                                 const struct family_patterns *family)
{
    if (config->set_frequency && config->frequency_hz == 0)
        log_warning("--set-frequency does nothing without --frequency");
    if (config->interleaved_cpus && !topology->is_declared)
        log_info(
            "--interleaved only renumbers a --topology-config; hwloc knows this machine's nodes");
    if (config->vector.bytes && family == x86_scalar.family)
        log_warning("--vector-length applies to arm_sve and riscv_rvv alone");
    if (config->vector.grouping > 1 && family != riscv_rvv.family)
        log_warning("--vector-lmul applies to riscv_rvv alone");
    if (config->test == TEST_SWEEP && (config->patterns.count > 1 || config->sizes.count))
        log_warning("memory_sweep takes the first --ld-st-ratio only, and sizes of its own");
    if (topology->cache_count == 0 && config->test != TEST_ARITHMETIC) {
        log_warning("this machine reports no cache sizes, so all data is labelled DRAM");
        log_hint("--test memory_sweep shows the caches; describe them with --topology-config");
    }
}

/* A run of one roof, or of a part of the roofs' ceilings, is meant to be quick. A simulator's times
 * say nothing about a core. */
static void resolve_rates(struct benchmark_config *config, const struct topology *topology)
{
    bool is_one_roof = __builtin_popcount(config->isas) == 1 &&
                       __builtin_popcount(config->types) == 1 && config->threads.count == 1;
    bool has_all_ceilings =
        config->test == TEST_ROOFLINE && config->levels.count == topology->cache_count + 1;

    if (config->rates == RATES_AUTO)
        config->rates =
            has_all_ceilings && !is_one_roof && !config->simulator ? RATES_YES : RATES_NO;
}

int plan_resolve(struct benchmark_config *config, const struct topology *topology,
                 const struct family_patterns *family)
{
    int result = check_isas(config, family);

    if (result)
        return result;
    result = resolve_threads(&config->threads, topology);
    if (result)
        return result;
    result = resolve_levels(&config->levels, topology);
    if (result)
        return result;
    result = check_lengths(config, topology);
    if (result)
        return result;
    resolve_rates(config, topology);
    warn_of_idle_options(config, topology, family);
    warn_of_misplaced_sizes(config, topology);
    config->set_frequency &= config->frequency_hz > 0;
    return 0;
}
