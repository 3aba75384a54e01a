/* carm compare: its options, and the choice of what to compare. */
#include "cli/commands.h"
#include "cli/compare/formats.h"
#include "cli/compare/gate.h"
#include "cli/compare/scaling.h"
#include "cli/runs/results.h"
#include "common/analysis/default_view.h"
#include "common/analysis/scaling.h"
#include "common/base/array.h"
#include "common/console/log.h"

enum { EXIT_BEYOND_LIMIT = 3 };

struct compare_config {
    struct results_options results;
    struct gate gate;
    bool shows_scaling;
    enum aggregation aggregation;
    enum listing_format format;
    enum log_level verbosity;
};

#define FIELD(name) .offset = offsetof(struct compare_config, name)

static const struct cli_option options[] = {
    { .name = "fail-if-slower",
      .arg = "PCT",
      .help = "exit with 3 if the run, or one of its points, takes\n"
              "over PCT percent more time",
      .parse = cli_parse_amount,
      FIELD(gate.slower_percent) },
    { .name = "fail-if-more-bytes",
      .arg = "PCT",
      .help = "exit with 3 if the run, or one of its points, loads\n"
              "and stores over PCT percent more bytes. dbi counts\n"
              "bytes without noise",
      .parse = cli_parse_amount,
      FIELD(gate.more_bytes_percent) },
    { .name = "min-share",
      .arg = "PCT",
      .fallback = "1",
      .help = "let --fail-if-slower ignore points that take under PCT\n"
              "percent of the time in both runs",
      .parse = cli_parse_amount,
      FIELD(gate.min_share_percent) },
    { .name = "scaling",
      .help = "show each point's speed-up and efficiency over runs\nwith different numbers of "
              "threads or ranks",
      .parse = cli_parse_switch,
      FIELD(shows_scaling) },
    AGGREGATION_OPTION(struct compare_config),
    LISTING_FORMAT_OPTION(struct compare_config),
    RESULTS_OPTIONS(struct compare_config),
    CLI_VERBOSE_OPTION(struct compare_config),
    { 0 },
};

static const struct cli_command command = {
    .name = "carm compare",
    .synopsis = "BASE NEW [MORE...] [options]",
    .description =
        "Show how each point's time, FLOPs, bytes and intensity changed between two runs.\n"
        "With more than two runs, show how the program scales.\n"
        "\n"
        "    carm compare before after\n"
        "    carm compare app~1 app --fail-if-more-bytes 2\n"
        "\n"
        "The two --fail-if options make a gate for CI. If a run lacks what they need,\n"
        "carm exits with 1.\n"
        "\n" RUN_NAMES_HELP,
    .options = options,
    .fewest_operands = 2,
    .most_operands = SCALING_RUNS_MAX,
};

static enum aggregation choose_aggregation(enum aggregation asked, struct opened_run *base,
                                           struct opened_run *next)
{
    const struct run_traits base_traits = opened_run_traits(base);
    const struct run_traits next_traits = opened_run_traits(next);

    if (asked != NO_AGGREGATION)
        return asked;
    enum aggregation shared = shared_aggregation(&base_traits, &next_traits);
    /* Asking the new run for the view of the base run then tells the user what it lacks. */
    return shared == NO_AGGREGATION ? default_aggregation(&base_traits) : shared;
}

/* Returns how many limits were passed, or logs and returns -errno. */
static int compare(const struct compare_config *config, struct opened_run *base,
                   struct opened_run *next)
{
    static output_writer *const writers[LISTING_FORMAT_COUNT] = { comparison_write_text,
                                                                  comparison_write_json,
                                                                  comparison_write_csv };
    enum aggregation aggregation = choose_aggregation(config->aggregation, base, next);
    const struct view *base_view = results_view(base, aggregation);
    const struct view *next_view = base_view ? results_view(next, aggregation) : NULL;
    struct comparison comparison;

    if (!next_view)
        return -ENODATA;
    int result =
        comparison_make((struct compared_run){ opened_run_stored(base), base_view },
                        (struct compared_run){ opened_run_stored(next), next_view }, &comparison);
    if (result)
        log_error("out of memory; choose a coarser --aggregation");
    for (size_t i = 0; i < comparison.warnings.count; i++)
        log_warning("%s", comparison.warnings.items[i]);
    if (result == 0)
        result = output_deliver(NULL, writers[config->format], &comparison);
    if (result == 0)
        result = gate_check(&config->gate, &comparison);
    comparison_clear(&comparison);
    return result;
}

static int compare_named(const struct compare_config *config, const struct results *results,
                         char **names)
{
    const struct stored_run *first = results_find(results, names[0]);

    if (!first)
        return -ENOENT;
    const struct stored_run *second = results_find(results, names[1]);
    if (!second)
        return -ENOENT;
    /* A CI job that did this would pass for ever. */
    if (first == second) {
        log_error("'%s' and '%s' are the same run, %s", names[0], names[1], first->id);
        log_hint("'NAME~1' is the run before an application's newest; 'carm runs' lists all");
        return -EINVAL;
    }
    struct opened_run *base = results_open_run(first), *next = results_open_run(second);
    int result = base && next ? compare(config, base, next) : -ENOMEM;
    opened_run_free(next);
    opened_run_free(base);
    return result;
}

int compare_main(int argc, char **argv)
{
    struct compare_config config = { .gate = { .slower_percent = NAN, .more_bytes_percent = NAN },
                                     .aggregation = NO_AGGREGATION };
    struct results results;
    int operands = cli_parse_with_operands(&command, argc, argv, &config);

    if (operands < 0)
        return cli_exit_status(operands);
    config.shows_scaling |= operands > 2;
    if (config.shows_scaling &&
        !(isnan(config.gate.slower_percent) && isnan(config.gate.more_bytes_percent))) {
        log_error("the --fail-if options compare two runs; leave them out to see the scaling");
        return EXIT_USAGE;
    }
    log_set_level(config.verbosity);
    int result = results_open(&config.results, &results);
    if (result == 0 && config.shows_scaling)
        result = scaling_compare(&results, argv + 1, (size_t)operands, config.aggregation,
                                 config.format);
    else if (result == 0)
        result = compare_named(&config, &results, argv + 1);
    results_close(&results);
    if (result > 0)
        return EXIT_BEYOND_LIMIT;
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
