/* carm paraver: its options. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/paraver/analysis.h"
#include "common/console/log.h"
#include "common/paraver/options.h"
#include "common/paraver/trace.h"

struct paraver_config {
    struct trace_plan plan;
    enum log_level verbosity;
};

static const char *const format_names[] = { "text", "json", NULL };

#define FIELD(name) .offset = offsetof(struct paraver_config, plan.name)

static const struct cli_option options[] = {
    { .name = "window-csv",
      .arg = "FILE",
      .help = "a window of the trace that Paraver saved; it labels\nthe bursts",
      .parse = cli_parse_path,
      FIELD(window_path) },
    { .name = "use-semantic-window",
      .help = "keep only bursts whose window value is above 0",
      .parse = cli_parse_switch,
      FIELD(only_painted) },
    { .name = "export",
      .help = "write carm_*.csv windows beside the trace",
      .parse = cli_parse_switch,
      FIELD(exports) },
    { .name = "format",
      .arg = "FORMAT",
      .fallback = "text",
      .help = "text or json",
      .parse = cli_parse_choice,
      .choices = format_names,
      FIELD(format) },
    { .name = "from",
      .arg = "SECONDS",
      .help = "keep bursts that start then or later",
      .parse = cli_parse_amount,
      FIELD(from_s) },
    { .name = "to",
      .arg = "SECONDS",
      .help = "keep bursts that start then or earlier",
      .parse = cli_parse_amount,
      FIELD(to_s) },
    { .name = "min-ai",
      .arg = "AI",
      .help = "keep bursts of at least this intensity, in FLOP/Byte\n"
              "(default: 1e-5)",
      .parse = cli_parse_amount,
      FIELD(min_intensity) },
    { .name = "min-duration-us",
      .arg = "US",
      .help = "keep bursts of at least this many microseconds\n"
              "(default: 100)",
      .parse = cli_parse_amount,
      FIELD(min_duration_us) },
    PRV_DECLARED_OPTIONS(struct paraver_config, plan.roof.declared),
    { .name = "results-dir",
      .arg = "DIR",
      .help = "the results folder that has the roofs\n"
              "(default: ~/.local/share/carm)",
      .parse = cli_parse_path,
      FIELD(results_dir) },
    { .name = "machine-name",
      .arg = "NAME",
      .help = "the machine's folder in the results folder\n"
              "(default: the first with a roof)",
      .parse = cli_parse_path,
      FIELD(roof.machine_name) },
    { .name = "threads",
      .arg = "N",
      .help = "the roof's threads (default: the fewest)",
      .parse = cli_parse_count,
      FIELD(roof.threads) },
    { .name = "normalize-by-threads",
      .help = "divide the roof by its threads",
      .parse = cli_parse_switch,
      FIELD(roof.per_thread) },
    CLI_VERBOSE_OPTION(struct paraver_config),
    { 0 },
};

static const struct cli_command command = {
    .name = "carm paraver",
    .synopsis = "TRACE [options]",
    .description =
        "Place the bursts of a Paraver trace on the roofline. TRACE is X.prv or X.prv.gz,\n"
        "with X.pcf beside it.\n"
        "\n"
        "    carm paraver app.prv --window-csv regions.csv\n"
        "\n"
        "The totals and the exports hold every burst. The filters apply to the tables.",
    .options = options,
};

/* The trace may stand anywhere, even after --isa, which would take it for one more of its values.
 * Takes it out of argv; NULL if none is evident. */
static const char *take_trace(int *argc, char **argv)
{
    for (int i = 1; i < *argc; i++) {
        const char *word = argv[i];
        bool is_value = i > 1 && strcmp(argv[i - 1], "--window-csv") == 0;

        if (*word != '-' && !is_value && (i == 1 || word[prv_stem_length(word)])) {
            memmove(&argv[i], &argv[i + 1], (size_t)(*argc - i) * sizeof(*argv));
            --*argc;
            return word;
        }
    }
    return NULL;
}

/* Returns 0 or -EINVAL, and logs. */
static int check_plan(const struct trace_plan *plan, const char *extra_word)
{
    if (!plan->trace_path)
        log_error("there is no trace to read; name it first: carm paraver app.prv");
    else if (extra_word)
        log_error("'%s' is one word too many; name one trace, and a window with --window-csv",
                  extra_word);
    else if (plan->only_painted && !plan->window_path)
        log_error("--use-semantic-window needs a window; name it with --window-csv");
    else if (plan->from_s > plan->to_s)
        log_error("--from is later than --to; swap them");
    else
        return 0;
    return -EINVAL;
}

int paraver_main(int argc, char **argv)
{
    struct paraver_config config = {
        .plan = { .from_s = NAN, .to_s = NAN, .min_intensity = NAN, .min_duration_us = NAN },
    };

    config.plan.trace_path = take_trace(&argc, argv);
    int next = cli_parse(&command, argc, argv, &config);
    if (next < 0)
        return cli_exit_status(next);
    if (!config.plan.trace_path && next < argc)
        config.plan.trace_path = argv[next++];
    if (check_plan(&config.plan, next < argc ? argv[next] : NULL))
        return EXIT_USAGE;
    log_set_level(config.verbosity);
    config.plan.shows_progress = config.verbosity >= LOG_RESULTS;
    return trace_analysis_run(&config.plan) ? EXIT_FAILURE : EXIT_SUCCESS;
}
