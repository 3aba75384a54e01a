/* carm compare: its options, and the choice of what to compare. */
#include "cli/commands.h"
#include "cli/compare/formats.h"
#include "cli/compare/gate.h"
#include "cli/runs/opened_run.h"
#include "common/base/array.h"
#include "common/console/log.h"

struct compare_config {
    struct shelf_place place;
    struct gate gate;
    enum aggregation aggregation;
    enum listing_format format;
    enum log_level verbosity;
};

#define FIELD(name) .offset = offsetof(struct compare_config, name)

static const struct cli_option options[] = {
    { .name = "fail-if-slower",
      .arg = "PCT",
      .help = "exit with 3 if the run, or a point of it, takes over\nPCT percent more time",
      .parse = cli_parse_amount,
      FIELD(gate.slower_percent) },
    { .name = "fail-if-more-bytes",
      .arg = "PCT",
      .help = "likewise for bytes, which dbi counts without noise",
      .parse = cli_parse_amount,
      FIELD(gate.more_bytes_percent) },
    { .name = "min-share",
      .arg = "PCT",
      .fallback = "1",
      .help = "--fail-if-slower passes over points with less of\nthe time in both runs",
      .parse = cli_parse_amount,
      FIELD(gate.min_share_percent) },
    AGGREGATION_OPTION(struct compare_config),
    LISTING_FORMAT_OPTION(struct compare_config),
    SHELF_OPTIONS(struct compare_config),
    CLI_VERBOSE_OPTION(struct compare_config),
    { 0 },
};

static const struct cli_command command = {
    .name = "carm compare",
    .synopsis = "BASE NEW [options]",
    .description = "Show how time, FLOPs, bytes and intensity changed between two runs, and which\n"
                   "points came or went. A limit that cannot be checked exits with 1.\n\n" RUN_HELP,
    .options = options,
    .fewest_operands = 2,
    .most_operands = 2,
};

/* The mode that says most, among those that both runs give. */
static enum aggregation common_mode(const struct opened_run *base, const struct opened_run *next)
{
    const enum aggregation modes[] = { opened_run_usual_mode(base), opened_run_usual_mode(next),
                                       AGGREGATE_GLOBAL };

    for (size_t i = 0; i < ARRAY_LENGTH(modes); i++) {
        if (opened_run_gives(base, modes[i]) && opened_run_gives(next, modes[i]))
            return modes[i];
    }
    return modes[0];
}

static int compare(const struct compare_config *config, struct opened_run *base,
                   struct opened_run *next)
{
    static output_writer *const writers[LISTING_FORMAT_COUNT] = { comparison_write_text,
                                                                  comparison_write_json,
                                                                  comparison_write_csv };
    enum aggregation mode = config->aggregation == AGGREGATION_NOT_GIVEN ? common_mode(base, next)
                                                                         : config->aggregation;
    const struct marks *base_marks = opened_run_marks(base, mode);
    const struct marks *next_marks = base_marks ? opened_run_marks(next, mode) : NULL;
    struct comparison comparison;
    int status = EXIT_FAILURE;

    if (!next_marks)
        return status;
    if (comparison_make((struct compared_run){ base->stored, base->machine->name, base_marks },
                        (struct compared_run){ next->stored, next->machine->name, next_marks },
                        &comparison)) {
        log_error("out of memory; choose a coarser --aggregation");
    } else {
        for (size_t i = 0; i < comparison.warnings.count; i++)
            log_warning("%s", comparison.warnings.items[i]);
        status = output_deliver(NULL, writers[config->format], &comparison)
                     ?: gate_check(&config->gate, &comparison);
    }
    comparison_clear(&comparison);
    return status;
}

static int compare_named(const struct compare_config *config, const struct shelf *shelf,
                         char **names)
{
    const struct shelf_entry *base_entry = shelf_find(shelf, names[0]);
    const struct shelf_entry *next_entry = base_entry ? shelf_find(shelf, names[1]) : NULL;
    struct opened_run base, next;

    if (!next_entry)
        return EXIT_FAILURE;
    /* A CI job that did this would pass for ever. */
    if (base_entry == next_entry) {
        log_error("'%s' and '%s' are the same run, %s", names[0], names[1], base_entry->run->id);
        log_hint("'NAME~1' is the run before an application's newest; 'carm runs' lists all");
        return EXIT_FAILURE;
    }
    opened_run_open(&base, base_entry);
    opened_run_open(&next, next_entry);
    int status = compare(config, &base, &next);
    opened_run_close(&next);
    opened_run_close(&base);
    return status;
}

int compare_main(int argc, char **argv)
{
    struct compare_config config = { .gate = { .slower_percent = NAN, .more_bytes_percent = NAN },
                                     .aggregation = AGGREGATION_NOT_GIVEN };
    struct shelf shelf;
    int status = cli_parse_with_operands(&command, argc, argv, &config);

    if (status < 0)
        return cli_exit_status(status);
    log_set_level(config.verbosity);
    status =
        shelf_load(&config.place, &shelf) ? EXIT_FAILURE : compare_named(&config, &shelf, argv + 1);
    shelf_clear(&shelf);
    return status;
}
