/* carm runs: lists the stored runs. */
#include "cli/commands.h"
#include "cli/formats/csv_writer.h"
#include "cli/formats/output.h"
#include "cli/formats/table.h"
#include "cli/runs/shelf.h"
#include "common/base/array.h"
#include "common/console/log.h"

struct runs_config {
    struct shelf_place place;
    enum listing_format format;
    uint32_t limit;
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
    SHELF_OPTIONS(struct runs_config),
    CLI_VERBOSE_OPTION(struct runs_config),
    { 0 },
};

static const struct cli_command command = {
    .name = "carm runs",
    .synopsis = "[options]",
    .description =
        "List the stored runs, newest first, for carm report and carm compare.\n\n" RUN_HELP,
    .options = options,
};

static const char *state_of(const struct stored_run *run)
{
    return run->exit_status ? "failed" : run->is_incomplete ? "incomplete" : "";
}

static int write_text(FILE *file, const void *context)
{
    const struct shelf *shelf = context;
    struct table table = { .alignments = "lllllrll" };

    if (shelf->count == 0)
        return 0;
    table_add_all(&table, (const char *[]){ "Id", "Date", "Application", "Backend", "Aggregation",
                                            "Points", "Machine", "", NULL });
    for (size_t i = 0; i < shelf->count; i++) {
        const struct stored_run *run = shelf->entries[i].run;

        table_add_all(&table, (const char *[]){
                                  run->id, run->date, words_for_name(run->name, 32).text,
                                  words_for_name(run->backend, 24).text, run->aggregation, NULL });
        table_add(&table, "%zu", run->recorded.count);
        table_add_all(&table,
                      (const char *[]){ shelf->entries[i].machine->name, state_of(run), NULL });
    }
    return table_print(&table, file);
}

static int write_json(FILE *file, const void *context)
{
    const struct shelf *shelf = context;
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < shelf->count; i++) {
        const struct stored_run *run = shelf->entries[i].run;
        json_object *object = json_put(list, NULL, stored_run_to_json(run));

        json_put_text(object, "machine", shelf->entries[i].machine->name);
        json_put_text(object, "backend", run->backend);
        json_put_count(object, "points", run->recorded.count);
    }
    return output_json(file, list);
}

/* The shells' completion reads the first two columns. */
static int write_csv(FILE *file, const void *context)
{
    const struct shelf *shelf = context;
    struct csv_writer csv = { .file = file };

    csv_put_row(&csv, (const char *[]){ "id", "name", "date", "backend", "aggregation", "points",
                                        "machine", "state", "command", NULL });
    for (size_t i = 0; i < shelf->count; i++) {
        const struct stored_run *run = shelf->entries[i].run;
        const char *texts[] = { run->id, run->name, run->date, run->backend, run->aggregation };

        for (size_t j = 0; j < ARRAY_LENGTH(texts); j++)
            csv_put_text(&csv, texts[j]);
        csv_put_number(&csv, (double)run->recorded.count);
        csv_put_row(&csv, (const char *[]){ shelf->entries[i].machine->name, state_of(run),
                                            run->command, NULL });
    }
    return 0;
}

int runs_main(int argc, char **argv)
{
    static output_writer *const writers[LISTING_FORMAT_COUNT] = { write_text, write_json,
                                                                  write_csv };
    struct runs_config config = { 0 };
    struct shelf shelf;
    int status = cli_parse_with_operands(&command, argc, argv, &config);

    if (status < 0)
        return cli_exit_status(status);
    log_set_level(config.verbosity);
    status = shelf_load(&config.place, &shelf) ? EXIT_FAILURE : EXIT_SUCCESS;
    if (status == EXIT_SUCCESS && shelf.count == 0)
        log_info("%s has no runs; 'carm profile -- COMMAND' stores one", shelf.root);
    if (config.limit && config.limit < shelf.count)
        shelf.count = config.limit;
    status = status ?: output_deliver(NULL, writers[config.format], &shelf);
    shelf_clear(&shelf);
    return status;
}
