/* carm report: its options, and the warnings that go with every format. */
#include <unistd.h>

#include "cli/commands.h"
#include "cli/report/by_instructions.h"
#include "cli/report/formats.h"
#include "cli/runs/missing_roof.h"
#include "cli/runs/results.h"
#include "common/analysis/default_view.h"
#include "common/base/array.h"
#include "common/console/log.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_FOLDED,
    FORMAT_HTML,
    FORMAT_SVG,
    FORMAT_PNG,
    FORMAT_PDF,
    FORMAT_NOT_GIVEN
};

static const char *const format_names[] = { "text", "json", "csv", "folded", "html",
                                            "svg",  "png",  "pdf", NULL };

static output_writer *const writers[FORMAT_NOT_GIVEN] = {
    report_write_text, report_write_json, report_write_csv, callers_write_folded, report_write_html,
#if WITH_CAIRO
    report_write_svg,  report_write_png,  report_write_pdf,
#endif
};

struct report_config {
    struct results_options results;
    enum aggregation aggregation;
    enum format format;
    const char *output, *region;
    enum roofline_kind roofline;
    bool shows_callers, omits_source;
    uint32_t top;
    enum log_level verbosity;
};

#define FIELD(name) .offset = offsetof(struct report_config, name)

static const struct cli_option options[] = {
    AGGREGATION_OPTION(struct report_config),
    { .name = "region",
      .arg = "NAME",
      .help = "show only that region, by default as its functions",
      .parse = cli_parse_text,
      FIELD(region) },
    { .name = "callers",
      .help = "print the tree of calls, as text or JSON",
      .parse = cli_parse_switch,
      FIELD(shows_callers) },
    { .name = "roofline",
      .arg = "WORK",
      .help = "flops or instructions: what to set against the bytes\n(default: flops, unless the "
              "run does next to none)",
      .parse = cli_parse_choice,
      .choices = roofline_names,
      FIELD(roofline) },
    { .name = "no-source",
      .help = "keep the program's source and instructions out of an\nHTML report",
      .parse = cli_parse_switch,
      FIELD(omits_source) },
    { .name = "format",
      .arg = "FORMAT",
      .help = "text, json, csv, html, svg, png, pdf, or folded\nfor flame graphs\n(default: the "
              "suffix of FILE, else text)",
      .parse = cli_parse_choice,
      .choices = format_names,
      FIELD(format) },
    { .name = "output",
      .letter = 'o',
      .arg = "FILE",
      .help = "write the report to this file, not to stdout",
      .parse = cli_parse_path,
      FIELD(output) },
    { .name = "top",
      .arg = "N",
      .fallback = "10",
      .help = "how many points the text explains, or a figure names",
      .parse = cli_parse_count,
      FIELD(top) },
    RESULTS_OPTIONS(struct report_config),
    CLI_VERBOSE_OPTION(struct report_config),
    { 0 },
};

static const struct cli_command command = {
    .name = "carm report",
    .synopsis = "[RUN] [options]",
    .description =
        "Say what limits each point of a run, what to try, and how much that would gain.\n"
        "The points that could save most time come first. Without RUN, take the newest.\n"
        "\n"
        "    carm report\n"
        "    carm report app --aggregation loop\n"
        "    carm report -o roofline.pdf\n"
        "\n" RUN_NAMES_HELP,
    .options = options,
    .most_operands = 1,
};

static enum format format_of_file(const char *path)
{
    const char *suffix = path ? strrchr(path, '.') : NULL;

    for (enum format format = 0; suffix && format_names[format]; format++) {
        if (strcasecmp(suffix + 1, format_names[format]) == 0)
            return format;
    }
    return FORMAT_TEXT;
}

/* Returns whether the roofs have just been measured. */
static bool offer_missing_roof(const struct report_config *config, const struct report *report)
{
    for (size_t i = 0; i < report->ranking.count; i++) {
        const struct analysed_point *analysed = &report->ranking.items[i];

        if (analysed->status != VERDICT_NO_ROOF)
            continue;
        bool is_of_this_machine = names_this_machine(report->machine->name);
        const struct missing_roof missing = {
            .data_type = data_type_names[analysed->verdict.type],
            .results_dir = config->results.results_dir,
            .machine_name = is_of_this_machine ? NULL : report->machine->name,
            .is_of_this_machine = is_of_this_machine,
        };
        return missing_roof_offer(&missing);
    }
    return false;
}

static void warn(const struct report *report)
{
    const struct stored_run *run = opened_run_stored(report->run);
    struct warnings of_roofs = { 0 };

    followed_file_warn(&report->machine->benchmarks_file, true, &of_roofs);
    warnings_log(&of_roofs);
    warn_of_flaw(run);
    for (size_t i = 0; i < run->warnings.count; i++)
        log_warning("when it was profiled: %s", run->warnings.items[i]);
}

static int check_drawable(const struct points *points, enum roofline_kind roofline)
{
    bool is_of_flops = roofline == ROOFLINE_OF_FLOPS;

    for (size_t i = 0; i < points->count; i++) {
        const struct point point =
            is_of_flops ? points->items[i] : point_by_instructions(&points->items[i]);

        if (point_is_drawn(&point))
            return 0;
    }
    log_error("there is nothing to draw: no point has %s, bytes and a time",
              is_of_flops ? "FLOPs" : "instructions");
    log_hint(
        "--format text shows what the run has; 'carm doctor' says what this machine can count");
    return -ENODATA;
}

static enum aggregation choose_aggregation(const struct report_config *config,
                                           const struct run_traits *traits)
{
    if (config->aggregation != NO_AGGREGATION)
        return config->aggregation;
    if (config->region && traits->has_code_rows && !aggregation_is_by_code(traits->recorded))
        return AGGREGATE_FUNCTION;
    return default_aggregation(traits);
}

static int narrow(struct opened_run *run, const char *region)
{
    int result = region ? opened_run_narrow(run, region) : 0;

    if (result == -ENOENT) {
        log_error("run %s has no region '%s'", opened_run_stored(run)->id, region);
        log_hint("--aggregation region_merged lists its regions; give the name without the "
                 "application's in front");
    } else if (result) {
        log_error("--region needs the raw rows of run %s: %s", opened_run_stored(run)->id,
                  result == -ENODATA ? "it has none that can be used" : strerror(-result));
        log_hint("profile the program again");
    }
    return result;
}

/* Leaves it empty if the run has no stacks. */
static int make_call_tree(struct report *report)
{
    const struct run *rows;

    if (!opened_run_traits(report->run).has_calls || opened_run_rows(report->run, &rows) != 0)
        return 0;
    const struct view *functions = results_view(report->run, AGGREGATE_FUNCTION);
    if (!functions || call_tree_make(&rows->call_graph, &functions->points, &report->calls) == 0)
        return 0;
    log_error("out of memory for the tree of calls");
    return -ENOMEM;
}

static int write_callers(const struct report_config *config, struct report *report)
{
    output_writer *writer = writers[config->format];

    if (report->calls.count == 0) {
        complain_of_missing_stacks(report->run);
        return -ENODATA;
    }
    if (config->format != FORMAT_FOLDED)
        writer = config->format == FORMAT_JSON ? callers_write_json : callers_write_text;
    warn(report);
    return output_deliver(config->output, writer, report);
}

static int choose_roofline(const struct report_config *config, struct report *report)
{
    const struct points *points = &report->analysis.view->points;
    bool has_instructions = false;

    report->roofline = config->roofline;
    if (config->roofline == ROOFLINE_KIND_COUNT)
        report->roofline = usual_roofline(report->analysis.view);
    for (size_t i = 0; i < points->count; i++)
        has_instructions |= points->items[i].instructions > 0;
    if (has_instructions || config->roofline != ROOFLINE_OF_INSTRUCTIONS)
        return 0;
    log_error("the instructions of run %s were not counted", opened_run_stored(report->run)->id);
    log_hint("profile it again with --backend dbi");
    return -ENODATA;
}

/* JSON, CSV and HTML have the numbers of both rooflines. */
static int deliver(const struct report_config *config, const struct report *report)
{
    bool has_one_roofline = config->format == FORMAT_TEXT || config->format >= FORMAT_SVG;

    if (has_one_roofline && report->roofline == ROOFLINE_OF_INSTRUCTIONS)
        return report_deliver_by_instructions(config->output, writers[config->format], report);
    return output_deliver(config->output, writers[config->format], report);
}

/* Returns -EAGAIN if there are new roofs to report with. */
static int analyse_and_write(const struct report_config *config, struct report *report)
{
    const struct run_traits traits = opened_run_traits(report->run);
    const struct view *view = results_view(report->run, choose_aggregation(config, &traits));
    struct roofs roofs;

    if (!view)
        return -ENODATA;
    int result =
        stored_machine_roofs(report->machine, opened_run_stored(report->run), NULL, &roofs);
    report->analysis = analysis_of(view, &roofs, 0);
    if (result == 0)
        result = analysis_rank(&report->analysis, SIZE_MAX, &report->ranking);
    if (result)
        log_error("out of memory; choose a coarser --aggregation");
    else
        warn(report);
    if (result == 0)
        result = choose_roofline(config, report);
    if (result == 0 && config->format >= FORMAT_SVG)
        result = check_drawable(&view->points, report->roofline);
    if (result == 0)
        result = deliver(config, report);
    if (result == 0 && offer_missing_roof(config, report))
        result = -EAGAIN;
    free(report->ranking.items);
    roofs_free(&roofs);
    report->analysis.roofs = NULL;
    return result;
}

static int report_named(const struct report_config *config, const struct results *results,
                        const char *name)
{
    const struct stored_run *stored = results_find(results, name);

    if (!stored)
        return -ENOENT;
    struct report report = { .run = results_open_run(stored),
                             .machine = catalog_machine_of(&results->catalog, stored),
                             .region = config->region,
                             .top = config->top,
                             .omits_source = config->omits_source };
    int result = report.run ? narrow(report.run, config->region) : -ENOMEM;
    if (result == 0 && !config->region && (config->shows_callers || config->format == FORMAT_TEXT))
        result = make_call_tree(&report);
    if (result == 0)
        result = config->shows_callers ? write_callers(config, &report)
                                       : analyse_and_write(config, &report);
    free(report.calls.nodes);
    opened_run_free(report.run);
    return result;
}

static int report_once(const struct report_config *config, const char *name)
{
    struct results results;
    int result = results_open(&config->results, &results);

    if (result == 0)
        result = report_named(config, &results, name);
    results_close(&results);
    return result;
}

int report_main(int argc, char **argv)
{
    struct report_config config = { .aggregation = NO_AGGREGATION,
                                    .format = FORMAT_NOT_GIVEN,
                                    .roofline = ROOFLINE_KIND_COUNT };
    int operands = cli_parse_with_operands(&command, argc, argv, &config);

    if (operands < 0)
        return cli_exit_status(operands);
    if (config.format == FORMAT_NOT_GIVEN)
        config.format = format_of_file(config.output);
    config.shows_callers |= config.format == FORMAT_FOLDED;
    if (config.region && config.aggregation == AGGREGATE_INCLUSIVE) {
        log_error("the stacks are of all regions together; leave out --region or --aggregation");
        return EXIT_USAGE;
    }
    if (config.shows_callers && (config.region || config.aggregation != NO_AGGREGATION ||
                                 config.format == FORMAT_CSV || config.format >= FORMAT_HTML)) {
        log_error("the tree of calls is of the whole run's functions, as text, json or folded; "
                  "leave out --region, --aggregation and other formats");
        return EXIT_USAGE;
    }
    if (!writers[config.format]) {
        log_error("this build of carm has no cairo, so it cannot write %s",
                  format_names[config.format]);
        log_hint("give -o report.html, or build carm with 'make WITH_CAIRO=yes'");
        return EXIT_FAILURE;
    }
    if (config.format >= FORMAT_HTML && !config.output && isatty(STDOUT_FILENO)) {
        log_error("%s is not for a terminal; give -o report.%s", format_names[config.format],
                  format_names[config.format]);
        return EXIT_USAGE;
    }
    log_set_level(config.verbosity);
    int result = -EAGAIN;
    while (result == -EAGAIN)
        result = report_once(&config, operands ? argv[1] : "last");
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
