#include "cli/launch/run_options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/files/folder.h"
#include "common/files/jsonl.h"
#include "common/measurement/isa.h"
#include "common/wire/environment.h"

static const char *const backend_names[] = { "auto", "papi", "perf", "dbi", "clock", NULL };

static int parse_backend(const struct cli_option *option, const char *value, void *field)
{
    unsigned choice;

    if (cli_parse_choice(option, strcmp(value, "dynamorio") == 0 ? "dbi" : value, &choice))
        return -EINVAL;
    *(const char **)field = backend_names[choice];
    return 0;
}

static int parse_machine_name(const struct cli_option *option, const char *value, void *field)
{
    if (results_name_is_safe(value))
        return cli_parse_text(option, value, field);
    log_error("--%s '%s' cannot name a folder; choose 1 to 255 bytes without a slash", option->name,
              value);
    return -EINVAL;
}

static int parse_data_type(const struct cli_option *option, const char *value, void *field)
{
    *(uint32_t *)field = 0;
    return cli_parse_member(option, value, field);
}

static const char *const scope_names[] = { "team", "thread", NULL };

static int parse_scope(const struct cli_option *option, const char *value, void *field)
{
    unsigned choice;

    if (cli_parse_choice(option, value, &choice))
        return -EINVAL;
    *(bool *)field = strcmp(scope_names[choice], "thread") == 0;
    return 0;
}

static int parse_duration(const struct cli_option *option, const char *value, void *field)
{
    if (cli_parse_amount(option, value, field))
        return -EINVAL;
    if (*(double *)field > 0)
        return 0;
    log_error("--%s 0 would measure nothing; give more seconds, or leave it out", option->name);
    return -EINVAL;
}

#define OWN_FIELD(name) .offset = offsetof(struct profile_config, name)
#define FIELD(name) OWN_FIELD(plan.name)

static const struct cli_option options[] = {
    { .name = "backend",
      .arg = "NAME",
      .fallback = "auto",
      .help = "dbi (or dynamorio): exact counts, without counters\n"
              "papi: hardware counters, by region\n"
              "perf: hardware counters, for the whole command of\n"
              "carm profile\n"
              "clock: times alone\n"
              "auto: papi where the counters leave nothing to guess,\n"
              "and otherwise dbi",
      .parse = parse_backend,
      .choices = backend_names,
      FIELD(backend) },
    { .name = "aggregation",
      .arg = "MODE",
      .help = "what each point stands for: global (the default),\n"
              "rank, thread, region_merged, region_per_thread,\n"
              "function, loop or library",
      .parse = cli_parse_choice,
      .choices = aggregation_names,
      FIELD(aggregation) },
    { .name = "ignore-regions",
      .help = "measure the whole program, even if it has regions",
      .parse = cli_parse_switch,
      FIELD(counters.ignores_regions) },
    { .name = "region-scope",
      .arg = "SCOPE",
      .fallback = "team",
      .help = "team: a region holds the work of its workers too\n"
              "thread: it holds only the work of its own thread, as\n"
              "in PAPI",
      .parse = parse_scope,
      .choices = scope_names,
      FIELD(counters.keeps_regions_to_thread) },
    { .name = "start-after",
      .arg = "SECONDS",
      .help = "run the program natively for that long, and only then\n"
              "measure it",
      .parse = cli_parse_amount,
      FIELD(start_after_s) },
    { .name = "duration",
      .arg = "SECONDS",
      .help = "measure the program for that long, and then let it run\n"
              "natively",
      .parse = parse_duration,
      FIELD(duration_s) },
    { .name = "isa",
      .arg = "ISA...",
      .help = "for hardware counters, the program's instruction sets:\n"
              "x86 (or x86_scalar), x86_sse, x86_avx, x86_avx2,\n"
              "x86_avx512, arm, arm_neon, arm_sve",
      .parse = cli_parse_isa_member,
      .list_size = sizeof(uint32_t),
      .choices = isa_names,
      FIELD(counters.isas) },
    { .name = "data-type",
      .arg = "TYPE",
      .help = "for hardware counters, the program's data type: f32,\n"
              "f64, bf16, i8, i16, i32, i64",
      .parse = parse_data_type,
      .choices = data_type_names,
      FIELD(counters.data_types) },
    { .name = "metrics",
      .arg = "NAME...",
      .help = "also measure these cache metrics",
      .parse = cli_parse_member,
      .list_size = sizeof(uint32_t),
      .choices = metric_names,
      FIELD(counters.metrics) },
    { .name = "list-metrics",
      .help = "list the cache metrics, and exit",
      .parse = cli_parse_switch,
      OWN_FIELD(list_metrics) },
    { .name = "merge-runs",
      .help = "run the command in several passes. Under dbi, a second\n"
              "one gives native times. Hardware counters get one for\n"
              "each set of events that fits",
      .parse = cli_parse_switch,
      FIELD(counters.merge_runs) },
    { .name = "perf-interval",
      .arg = "MS",
      .help = "under perf, make a point of every MS milliseconds",
      .parse = cli_parse_count,
      FIELD(perf_interval_ms) },
    { .name = "app-name",
      .arg = "NAME",
      .help = "the run's name, which also starts each point's label\n"
              "(default: from the command)",
      .parse = cli_parse_text,
      FIELD(app_name) },
    { .name = "machine-name",
      .arg = "NAME",
      .help = "the machine's folder in the results folder\n"
              "(default: the CPU's model and a hash)",
      .parse = parse_machine_name,
      FIELD(machine_name) },
    { .name = "output-dir",
      .arg = "DIR",
      .help = "the results folder (default: ~/.local/share/carm)",
      .parse = cli_parse_path,
      FIELD(output_dir) },
    { .name = "collector",
      .arg = "ENDPOINT",
      .help = "report to the collector (carmd) at this endpoint\n"
              "(default: $" ENV_COLLECTOR ", else one that serves the\n"
              "results folder, else a private one)",
      .parse = cli_parse_path,
      FIELD(collector) },
    { .name = "keep-artifacts",
      .help = "keep the temporary carm-profile-* folder",
      .parse = cli_parse_switch,
      FIELD(keep_artifacts) },
    { .name = "no-papi-cache", .parse = cli_parse_switch, OWN_FIELD(unused_switch) },
    { .name = "dynamorio-home", .arg = "DIR", .parse = cli_parse_text, OWN_FIELD(unused_text) },
    { .name = "dynamorio-client", .arg = "LIB", .parse = cli_parse_text, OWN_FIELD(unused_text) },
    CLI_VERBOSE_OPTION(struct profile_config),
    { 0 },
};

static int choose_backend_for_code(struct profile_plan *plan)
{
    if (strcmp(plan->backend, "perf") == 0) {
        log_error("--aggregation %s cannot work with --backend perf, which does not look inside "
                  "the command",
                  aggregation_names[plan->aggregation]);
        log_hint("leave out --backend, or choose dbi; papi and clock give the times alone");
        return -EINVAL;
    }
    if (strcmp(plan->backend, "auto") == 0)
        plan->backend = "dbi";
    return 0;
}

static int check_slice(const struct profile_plan *plan)
{
    if (strcmp(plan->backend, "perf") == 0) {
        log_error("--start-after and --duration cannot work with --backend perf");
        log_hint("choose another backend, or get a point for each stretch with --perf-interval");
        return -EINVAL;
    }
    if (plan->counters.merge_runs) {
        log_error("--start-after and --duration cannot work with --merge-runs, since each pass "
                  "would do other work in that time");
        log_hint("leave out --merge-runs, or mark the part to measure as a region");
        return -EINVAL;
    }
    return 0;
}

static int apply_defaults(struct profile_plan *plan)
{
    if (plan_has_slice(plan) && check_slice(plan) != 0)
        return -EINVAL;
    if (plan->perf_interval_ms && strcmp(plan->backend, "perf") != 0) {
        log_warning("--perf-interval is not used: it needs --backend perf");
        plan->perf_interval_ms = 0;
    }
    if (plan->aggregation == AGGREGATION_COUNT)
        plan->aggregation = plan->perf_interval_ms ? AGGREGATE_REGION_MERGED : AGGREGATE_GLOBAL;
    if (!aggregation_can_be_recorded(plan->aggregation)) {
        log_error("a run is not recorded with --aggregation inclusive, whose points overlap");
        log_hint("leave that out here, and give it to 'carm report' afterwards");
        return -EINVAL;
    }
    plan->counters.keeps_all_kinds = strcmp(plan->backend, "auto") == 0;
    return aggregation_is_by_code(plan->aggregation) ? choose_backend_for_code(plan) : 0;
}

int run_options_parse(struct cli_command command, const char *const *names, int argc, char **argv,
                      struct profile_config *config)
{
    struct cli_option chosen[ARRAY_LENGTH(options)] = { 0 };
    const char *collector = getenv(ENV_COLLECTOR);

    for (size_t i = 0, count = 0; options[i].name; i++) {
        if (!names || choice_index(options[i].name, names) >= 0)
            chosen[count++] = options[i];
    }
    command.options = chosen;
    *config =
        (struct profile_config){ .plan = { .backend = "auto",
                                           .collector = collector && *collector ? collector : NULL,
                                           .aggregation = AGGREGATION_COUNT } };
    int first_word = cli_parse(&command, argc, argv, config);
    if (first_word < 0)
        return first_word;
    log_set_level(config->verbosity);
    return apply_defaults(&config->plan) == 0 ? first_word : -EINVAL;
}
