/* carm doctor: what this machine can measure, why not more, and whether to trust it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "cli/commands.h"
#include "cli/doctor/accuracy.h"
#include "cli/doctor/kernels.h"
#include "cli/doctor/parts.h"
#include "cli/formats/table.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/console/log.h"
#include "common/counters/hardware.h"
#include "common/wire/environment.h"

enum { TOPIC_WIDTH = 14 };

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
        "Say what this machine can measure, and how to get more. Then profile loops of\n"
        "known FLOPs and bytes with each usable backend, and print its errors. Exit with\n"
        "1 if a backend is wrong, or if none counts. Attach the output to a bug report.",
    .options = options,
};

static void print_fact(const char *topic, const char *fact)
{
    char *shown = text_for_terminal(fact);

    printf("  %-*s %s\n", TOPIC_WIDTH, topic, shown ? shown : "");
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

static void print_build(void)
{
    struct part parts[PART_COUNT];

    parts_describe(parts);
    puts("This build");
    print_fact("carm", CARM_VERSION);
    for (size_t i = 0; i < PART_COUNT; i++)
        print_obstacle(parts[i].name, parts[i].state);
    paragraph_print(stdout, TOPIC_WIDTH + 3, "  %-*s %s", TOPIC_WIDTH, "Built with",
                    parts_list_versions());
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

static void print_system(const struct machine *machine)
{
    struct utsname system;
    char text[320];

    if (uname(&system) == 0) {
        snprintf(text, sizeof(text), "%s %s on %s", system.sysname, system.release, system.machine);
        print_fact("Kernel", text);
    }
    snprintf(text, sizeof(text), "%s (%s, family 0x%x, model 0x%x)", machine->model_name,
             machine->vendor, machine->cpu_family, machine->cpu_model);
    print_fact("CPU", text);
}

static void print_budget(const struct hardware *hardware)
{
    const struct counter_request everything = { .merge_runs = true };
    struct hardware merged;
    char text[200];

    if (hardware_prepare(&merged, &everything, 0, NULL) != 0 || merged.plan.set.pass_count == 1)
        snprintf(text, sizeof(text), "all %zu events for FLOPs and bytes fit in one run",
                 hardware->list.count);
    else
        snprintf(text, sizeof(text),
                 "%zu events fit in one run, so some kinds share a counter or are dropped; give "
                 "--isa and --data-type, or --merge-runs for %u passes",
                 hardware->list.count, merged.plan.set.pass_count);
    print_obstacle("Budget", text);
}

static void print_choice_of_auto(struct hardware *hardware, bool has_engine)
{
    const struct counter_request plain = { 0 };
    char text[NOTICE_DETAIL_SIZE + 32] = "takes papi";

    if (has_engine && hardware_check_point(hardware, &plain) == 0)
        text_copy(text, sizeof(text), "takes papi for a program with regions, and else dbi");
    else if (has_engine)
        snprintf(text, sizeof(text), "takes dbi, since %s", hardware->obstacle);
    print_obstacle("Backend auto", text);
}

static void print_counters(struct hardware *hardware, bool has_engine)
{
    char text[NOTICE_DETAIL_SIZE];

    snprintf(text, sizeof(text), "%s (%s), %s", hardware->pmu.recipe->family, hardware->pmu.name,
             hardware->pmu.is_known_to_libpfm ? "known to libpfm4 and PAPI"
                                              : "unknown to PAPI, so read through perf_event_open");
    print_fact("Counters", text);
    print_budget(hardware);
    if (hardware_check_flops(hardware) != 0) {
        print_obstacle("FLOP counter", hardware->obstacle);
        return;
    }
    print_fact("FLOP counter", "counts");
    print_choice_of_auto(hardware, has_engine);
}

static void print_events(const struct hardware *hardware)
{
    const struct counter_plan *plan = &hardware->plan;

    puts("\nEvents, without options");
    for (size_t i = 0; i < plan->set.count; i++)
        printf("  0x%04llx  %s%s\n",
               (unsigned long long)pmu_encode(&hardware->pmu, plan->entries[i]).config,
               plan->entries[i]->name,
               plan->set.events[i].pass == PASS_DROPPED ? " (dropped)" : "");
}

struct usable_backends {
    bool papi, perf, dbi;
};

static struct usable_backends print_machine(void)
{
    const struct counter_request plain = { 0 };
    struct hardware hardware;
    struct machine machine;
    bool has_counters = hardware_prepare(&hardware, &plain, 0, NULL) == 0;
    bool has_presets =
        !has_counters && hardware.pmu.recipe && hardware.pmu.recipe->source == EVENTS_PAPI_PRESETS;
    bool has_pmu = pmu_try_access() == 0;

    machine_detect_cpu("", &machine);
    bool has_engine = strcmp(machine.arch, "x86_64") == 0;
    puts("\nThis machine");
    print_system(&machine);
    if (has_counters)
        print_counters(&hardware, has_engine);
    else
        print_obstacle("Counters", hardware.obstacle);
    print_kernel_settings(has_pmu);
    if (has_counters)
        print_events(&hardware);
    else if (has_pmu && (!hardware.pmu.recipe || has_presets))
        print_recipe_names();
    return (struct usable_backends){ has_counters || has_presets, has_counters, has_engine };
}

/* Prints the errors. Returns how far the backends that count can be trusted. */
static enum accuracy check_backends(struct usable_backends usable)
{
    const struct {
        const char *name;
        bool is_usable;
    } backends[] = { { "papi", usable.papi }, { "perf", usable.perf }, { "dbi", usable.dbi } };
    enum accuracy overall = ACCURACY_UNKNOWN;

    puts("\nErrors on known kernels, without options");
    accuracy_print_heading();
    for (size_t i = 0; i < ARRAY_LENGTH(backends); i++) {
        enum accuracy accuracy =
            backends[i].is_usable ? accuracy_check(backends[i].name, false) : ACCURACY_UNKNOWN;

        if (accuracy == ACCURACY_UNKNOWN)
            printf("  %-7s cannot count here\n", backends[i].name);
        overall = accuracy_worse(overall, accuracy);
    }
    if (!usable.papi)
        return overall;
    /* A wide range can hide a counter that is wrong. */
    puts("\nErrors with each kernel's --isa and --data-type");
    accuracy_print_heading();
    overall = accuracy_worse(overall, accuracy_check("papi", true));
    puts("\nA known limit is a load that the counters cannot tell from one of a whole operand.");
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
    print_build();
    return check_backends(print_machine()) == ACCURACY_GOOD ? EXIT_SUCCESS : EXIT_FAILURE;
}
