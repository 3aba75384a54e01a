/* carm runs: lists the stored runs, or removes one. */
#include "cli/commands.h"
#include "cli/formats/csv_writer.h"
#include "cli/formats/output.h"
#include "cli/formats/table.h"
#include "cli/runs/removal.h"
#include "common/base/array.h"
#include "common/console/log.h"

struct runs_config {
    struct results_options results;
    enum listing_format format;
    uint32_t limit;
    const char *removed;
    bool is_sure;
    enum log_level verbosity;
};

static const struct cli_option options[] = {
    LISTING_FORMAT_OPTION(struct runs_config),
    { .name = "limit",
      .letter = 'n',
      .arg = "N",
      .help = "list only the newest N",
      .parse = cli_parse_count,
      .offset = offsetof(struct runs_config, limit) },
    { .name = "remove",
      .arg = "RUN",
      .help = "remove that run and its raw rows; at a terminal,\nask first",
      .parse = cli_parse_path,
      .offset = offsetof(struct runs_config, removed) },
    { .name = "yes",
      .letter = 'y',
      .help = "remove it without asking",
      .parse = cli_parse_switch,
      .offset = offsetof(struct runs_config, is_sure) },
    RESULTS_OPTIONS(struct runs_config),
    CLI_VERBOSE_OPTION(struct runs_config),
    { 0 },
};

static const struct cli_command command = {
    .name = "carm runs",
    .synopsis = "[options]",
    .description =
        "List the stored runs, newest first, for carm report and carm compare.\n\n" RUN_NAMES_HELP,
    .options = options,
};

static const char *state_of(const struct stored_run *run)
{
    if (run->exit_status)
        return "failed";
    return run->is_incomplete ? "incomplete" : "";
}

static int write_text(FILE *file, const void *context)
{
    const struct run_list *runs = context;
    struct table table = { .alignments = "lllllrll" };

    if (runs->count == 0)
        return 0;
    table_add_all(&table, (const char *[]){ "Id", "Date", "Application", "Backend", "Aggregation",
                                            "Points", "Machine", "", NULL });
    for (size_t i = 0; i < runs->count; i++) {
        const struct stored_run *run = runs->items[i];

        table_add_all(&table, (const char *[]){
                                  run->id, run->date, phrase_for_name(run->name, 32).text,
                                  phrase_for_name(run->backend, 24).text, run->aggregation, NULL });
        table_add(&table, "%zu", run->point_count);
        table_add_all(&table, (const char *[]){ run->machine, state_of(run), NULL });
    }
    return table_print(&table, file);
}

static int write_json(FILE *file, const void *context)
{
    const struct run_list *runs = context;
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < runs->count; i++) {
        const struct stored_run *run = runs->items[i];
        json_object *object = json_put(list, NULL, stored_run_to_json(run));

        json_put_count(object, "points", run->point_count);
    }
    return output_json(file, list);
}

/* The shells' completion reads the first two columns. */
static int write_csv(FILE *file, const void *context)
{
    const struct run_list *runs = context;
    struct csv_writer csv = { .file = file };

    csv_put_row(&csv, (const char *[]){ "id", "name", "date", "backend", "aggregation", "points",
                                        "machine", "state", "command", NULL });
    for (size_t i = 0; i < runs->count; i++) {
        const struct stored_run *run = runs->items[i];
        const char *texts[] = { run->id, run->name, run->date, run->backend, run->aggregation };

        for (size_t j = 0; j < ARRAY_LENGTH(texts); j++)
            csv_put_text(&csv, texts[j]);
        csv_put_number(&csv, (double)run->point_count);
        csv_put_row(&csv, (const char *[]){ run->machine, state_of(run), run->command, NULL });
    }
    return 0;
}

static int list_runs(const struct runs_config *config, const struct results *results)
{
    static output_writer *const writers[LISTING_FORMAT_COUNT] = { write_text, write_json,
                                                                  write_csv };
    struct run_list listed = results->runs;

    if (listed.count == 0)
        log_info("%s has no runs; 'carm profile -- COMMAND' stores one", results->root);
    if (config->limit && config->limit < listed.count)
        listed.count = config->limit;
    for (size_t i = 0; i < listed.count; i++)
        warn_of_flaw(listed.items[i]);
    return output_deliver(NULL, writers[config->format], &listed);
}

int runs_main(int argc, char **argv)
{
    struct runs_config config = { 0 };
    struct results results;
    int result = cli_parse_with_operands(&command, argc, argv, &config);

    if (result < 0)
        return cli_exit_status(result);
    log_set_level(config.verbosity);
    result = results_open(&config.results, &results);
    if (result == 0 && config.removed)
        result = remove_named_run(&results, config.removed, !config.is_sure);
    else if (result == 0)
        result = list_runs(&config, &results);
    results_close(&results);
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
