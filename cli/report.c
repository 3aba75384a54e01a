/* carm report: its options, and the warnings that go with every format. */
#include <unistd.h>

#include "cli/commands.h"
#include "cli/report/analysis.h"
#include "cli/report/formats.h"
#include "common/base/array.h"
#include "common/console/log.h"
#include "common/files/jsonl.h"
#include "common/store/benchmarks.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_HTML,
    FORMAT_SVG,
    FORMAT_PNG,
    FORMAT_PDF,
    FORMAT_NOT_GIVEN
};

static const char *const format_names[] = {
    "text", "json", "csv", "html", "svg", "png", "pdf", NULL
};

static output_writer *const writers[] = { report_write_text, report_write_json, report_write_csv,
                                          report_write_html, report_write_svg,  report_write_png,
                                          report_write_pdf };

struct report_config {
    struct shelf_place place;
    enum aggregation aggregation;
    enum format format;
    const char *output;
    uint32_t top;
    enum log_level verbosity;
};

#define FIELD(name) .offset = offsetof(struct report_config, name)

static const struct cli_option options[] = {
    AGGREGATION_OPTION(struct report_config),
    { .name = "format",
      .arg = "FORMAT",
      .help = "text, json, csv, html, svg, png or pdf\n(default: the suffix of FILE, else text)",
      .parse = cli_parse_choice,
      .choices = format_names,
      FIELD(format) },
    { .name = "output",
      .letter = 'o',
      .arg = "FILE",
      .help = "write it there, not to stdout",
      .parse = cli_parse_path,
      FIELD(output) },
    { .name = "top",
      .arg = "N",
      .fallback = "10",
      .help = "how many points the text explains and a figure\nnames",
      .parse = cli_parse_count,
      FIELD(top) },
    SHELF_OPTIONS(struct report_config),
    CLI_VERBOSE_OPTION(struct report_config),
    { 0 },
};

static const struct cli_command command = {
    .name = "carm report",
    .synopsis = "[RUN] [options]",
    .description =
        "Rank a run's points by the time that reaching their roof would save, and say\n"
        "what limits each and what to try. RUN is the newest one unless given.\n\n" RUN_HELP,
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

static void load_roofs(const struct shelf_machine *machine, struct roofs *roofs)
{
    size_t bad_lines;
    int result = benchmarks_load_roofs(machine->folder, roofs, &bad_lines);

    if (result)
        log_warning("cannot read the roofs in %s/" BENCHMARKS_FILE ": %s", machine->folder,
                    strerror(-result));
    else if (bad_lines)
        log_warning("skipped %zu unusable line%s of %s/" BENCHMARKS_FILE
                    "; the roofs come from the rest",
                    bad_lines, bad_lines == 1 ? "" : "s", machine->folder);
}

static void warn(const struct analysis *analysis)
{
    const struct stored_run *run = analysis->run->stored;

    for (size_t i = 0; i < json_get_length(run->warnings); i++)
        log_warning("when it was profiled: %s",
                    json_object_get_string(json_object_array_get_idx(run->warnings, i)));
    for (size_t i = 0; i < analysis->count; i++) {
        const char *type = data_type_names[analysis->points[i].verdict.type];

        if (analysis->points[i].status != VERDICT_NO_ROOF)
            continue;
        log_warning("%s has no %s roof, so points of that type have no limit",
                    analysis->run->machine->name, type);
        log_hint("on that machine, run 'carm benchmark --data-type %s', with its --name if it has "
                 "one; the run need not be repeated",
                 type);
        break;
    }
}

static bool can_be_drawn(const struct marks *marks)
{
    for (size_t i = 0; i < marks->count; i++) {
        if (mark_is_plotted(&marks->items[i]))
            return true;
    }
    log_error("there is nothing to draw: no point has FLOPs, bytes and a time");
    log_hint(
        "--format text shows what the run has; 'carm doctor' says what this machine can count");
    return false;
}

static int report(const struct report_config *config, const struct shelf_entry *entry)
{
    struct opened_run run;
    struct judge judge = { 0 };
    struct analysis analysis = { &run, &judge, config->aggregation, .top = config->top };
    int status = EXIT_FAILURE;

    opened_run_open(&run, entry);
    load_roofs(entry->machine, &judge.roofs);
    if (analysis.mode == AGGREGATION_NOT_GIVEN)
        analysis.mode = opened_run_usual_mode(&run);
    if (analysis_rank(&analysis) == 0) {
        warn(&analysis);
        if (config->format < FORMAT_SVG || can_be_drawn(analysis.marks))
            status = output_deliver(config->output, writers[config->format], &analysis);
    }
    free(analysis.points);
    roofs_free(&judge.roofs);
    opened_run_close(&run);
    return status;
}

int report_main(int argc, char **argv)
{
    struct report_config config = { .aggregation = AGGREGATION_NOT_GIVEN,
                                    .format = FORMAT_NOT_GIVEN };
    struct shelf shelf;
    int operands = cli_parse_with_operands(&command, argc, argv, &config);

    if (operands < 0)
        return cli_exit_status(operands);
    if (config.format == FORMAT_NOT_GIVEN)
        config.format = format_of_file(config.output);
    if (config.format >= FORMAT_HTML && !config.output && isatty(STDOUT_FILENO)) {
        log_error("%s is not for a terminal; give -o report.%s", format_names[config.format],
                  format_names[config.format]);
        return EXIT_USAGE;
    }
    log_set_level(config.verbosity);
    const struct shelf_entry *entry =
        shelf_load(&config.place, &shelf) ? NULL : shelf_find(&shelf, operands ? argv[1] : "last");
    int status = entry ? report(&config, entry) : EXIT_FAILURE;
    shelf_clear(&shelf);
    return status;
}
