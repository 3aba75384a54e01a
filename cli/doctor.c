/* carm doctor: what this machine can measure, why not more, and whether to trust it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/doctor/accuracy.h"
#include "cli/doctor/kernels.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/counters/hardware.h"
#include "common/wire/environment.h"

struct doctor_config {
    const char *kernel;
    uint32_t steps;
};

#define FIELD(name) .offset = offsetof(struct doctor_config, name)

/* With these it is the program that it profiles. */
static const struct cli_option options[] = {
    { .name = "run-kernel", .arg = "NAME", .parse = cli_parse_text, FIELD(kernel) },
    { .name = "steps", .arg = "N", .fallback = "1", .parse = cli_parse_count, FIELD(steps) },
    { 0 },
};

static const struct cli_command command = {
    .name = "carm doctor",
    .synopsis = "",
    .description =
        "Say what this machine can measure, and how to get more. Then run kernels of known\n"
        "FLOPs and bytes through each usable backend, and print its errors. Exits with 1\n"
        "if a backend is wrong, or none counts.",
    .options = options,
};

static void print_fact(const char *topic, const char *fact)
{
    char *shown = text_for_terminal(fact);

    printf("  %-14s %s\n", topic, shown ? shown : "");
    free(shown);
}

/* `obstacle` reads "cause; remedy". */
static void print_obstacle(const char *topic, const char *obstacle)
{
    size_t cause = strcspn(obstacle, ";");
    char *fact = strndup(obstacle, cause);

    print_fact(topic, fact ? fact : obstacle);
    if (obstacle[cause])
        print_fact("  remedy", obstacle + cause + 2);
    free(fact);
}

static void print_kernel_settings(bool has_pmu)
{
    char text[128];
    long value;

    if (kernel_setting_read("perf_event_paranoid", &value) == 0) {
        snprintf(text, sizeof(text), "perf_event_paranoid is %ld, which %s", value,
                 value <= 2 ? "lets users count their own programs"
                            : "keeps counters for root; sysctl kernel.perf_event_paranoid=2");
        print_obstacle("Permission", text);
    }
    if (kernel_setting_read("nmi_watchdog", &value) == 0 && value)
        print_obstacle("NMI watchdog", has_pmu ? "on, and may hold a counter; have root run "
                                                 "'sysctl kernel.nmi_watchdog=0'"
                                               : "on");
    else
        print_fact("NMI watchdog", "off");
}

static void print_recipe_names(void)
{
    puts("\nRecipes, for " ENV_PMU);
    for (const struct recipe *recipe = NULL; (recipe = recipe_next(recipe));) {
        if (recipe->source == EVENTS_RAW)
            printf("  %-20s %s\n", recipe->pmus[0], recipe->family);
    }
}

static void print_budget(const struct hardware *hardware)
{
    const struct counter_request everything = { .merge_runs = true };
    struct hardware merged;
    char text[160];

    if (hardware->list.count == hardware->plan.set.count)
        snprintf(text, sizeof(text), "all %zu events for FLOPs and bytes fit in one run",
                 hardware->list.count);
    else
        snprintf(text, sizeof(text),
                 "%zu of %zu events fit in one run; give --isa and --data-type, or --merge-runs "
                 "for %u runs",
                 hardware->list.count, hardware->plan.set.count,
                 hardware_prepare(&merged, &everything, 0, NULL) == 0 ? merged.plan.set.pass_count
                                                                      : 0);
    print_obstacle("Budget", text);
}

static void print_counters(struct hardware *hardware)
{
    char text[NOTICE_DETAIL_SIZE];

    snprintf(text, sizeof(text), "%s (%s), %s", hardware->pmu.recipe->family, hardware->pmu.name,
             hardware->pmu.is_known_to_libpfm ? "known to libpfm4 and PAPI"
                                              : "unknown to PAPI, so read through perf_event_open");
    print_fact("Counters", text);
    print_budget(hardware);
    if (hardware_check_flops(hardware) == 0)
        print_fact("FLOP counter", "counts, so --backend auto uses the hardware");
    else
        print_obstacle("FLOP counter", hardware->obstacle);
}

/* Prints the report. Returns how far the backends that count can be trusted. */
static enum accuracy examine(void)
{
    const struct counter_request plain = { 0 };
    struct hardware hardware;
    struct machine machine;
    bool has_counters = hardware_prepare(&hardware, &plain, 0, NULL) == 0;
    bool has_presets =
        !has_counters && hardware.pmu.recipe && hardware.pmu.recipe->source == EVENTS_PAPI_PRESETS;
    bool has_pmu = pmu_try_access() == 0;
    enum accuracy overall = ACCURACY_UNKNOWN;

    machine_detect_cpu("", &machine);
    puts("This machine");
    print_fact("CPU", machine.model_name);
    if (has_counters)
        print_counters(&hardware);
    else
        print_obstacle("Counters", hardware.obstacle);
    print_kernel_settings(has_pmu);
    if (!has_counters && has_pmu && (!hardware.pmu.recipe || has_presets))
        print_recipe_names();

    const struct {
        const char *name;
        bool is_usable;
    } backends[] = {
        { "papi", has_counters || has_presets },
        { "perf", has_counters },
        { "dbi", strcmp(machine.arch, "x86_64") == 0 },
    };
    puts("\nErrors on known kernels");
    accuracy_print_heading();
    for (size_t i = 0; i < ARRAY_LENGTH(backends); i++) {
        enum accuracy accuracy =
            backends[i].is_usable ? accuracy_check(backends[i].name) : ACCURACY_UNKNOWN;

        if (accuracy == ACCURACY_UNKNOWN)
            printf("  %-8s cannot count here\n", backends[i].name);
        overall = accuracy_worse(overall, accuracy);
    }
    return overall;
}

static int run_kernel(const struct doctor_config *config)
{
    for (const struct known_kernel *kernel = known_kernels; kernel->name; kernel++) {
        if (strcmp(kernel->name, config->kernel) == 0) {
            known_kernel_measure(kernel, config->steps);
            return 0;
        }
    }
    return -ENOENT;
}

int doctor_main(int argc, char **argv)
{
    struct doctor_config config = { 0 };
    int status = cli_parse_with_operands(&command, argc, argv, &config);

    if (status < 0)
        return cli_exit_status(status);
    if (config.kernel)
        return run_kernel(&config) == 0 ? EXIT_SUCCESS : EXIT_USAGE;
    return examine() == ACCURACY_GOOD ? EXIT_SUCCESS : EXIT_FAILURE;
}
