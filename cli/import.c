/* carm import: gives a collector the spool files and journals that none has stored. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/launch/link.h"
#include "cli/launch/run_options.h"
#include "cli/launch/unfinished.h"
#include "cli/summary/summary.h"
#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/text.h"
#include "common/console/streams.h"
#include "common/wire/private_folder.h"
#include "common/wire/spool.h"

static const struct cli_command command = {
    .name = "carm import",
    .synopsis = "[options] [FILE|FOLDER...]",
    .description =
        "Store the results that could not be stored when they were measured. These are in\n"
        "the spool files of processes that reached no collector, and in the journals of\n"
        "collectors that were killed.\n"
        "\n"
        "    carm import\n"
        "    carm import node7/*.spool\n"
        "\n"
        "Without a FILE or FOLDER, take the files of the results folder and of this host.\n"
        "A file is removed once its totals are stored.",
};

static const char *const option_names[] = { "output-dir", "collector", "verbose", NULL };

/* What ends a reading early without being a fault of the file. */
enum { READING_STOPPED = -ECANCELED };

static const struct run_request *request_in(const struct message *message)
{
    if (message->type == MESSAGE_OPEN_RUN)
        return &message->request;
    return message->type == MESSAGE_SNAPSHOT && message->snapshot.request_count
               ? message->snapshot.requests
               : NULL;
}

static int note_run(const struct message *message, void *file)
{
    if (!request_in(message) || !request_in(message)->run_id)
        return -ENOMSG;
    ((struct unfinished_file *)file)->run_id = request_in(message)->run_id;
    return READING_STOPPED;
}

static const char *remedy_for(int error)
{
    switch (error) {
    case -ENOMSG:
        return "name a *" SPOOL_SUFFIX " or *" JOURNAL_SUFFIX
               " file; the dashboard imports results";
    case -EPROTONOSUPPORT:
        return "import it with the carm that ran the program";
    case -EBADMSG:
    case -ENODATA:
        return "copy it again from its host, as a binary file";
    default:
        return "check the path and its permissions";
    }
}

static void explain_bad_file(const char *path, int error, bool took_part)
{
    log_error("cannot import %s%s: %s", took_part ? "all of " : "", path, spool_strerror(error));
    log_hint("%s", remedy_for(error));
}

/* Finds the run of each file that names one. Logs the others, and returns the last one's -errno. */
static int identify_runs(struct unfinished_files *files)
{
    int failure = 0;

    for (struct unfinished_file *file = files->items; file < files->items + files->count; file++) {
        file->stamp = spool_stamp(file->path);
        int result = spool_read_path(file->path, note_run, file);
        if (file->run_id)
            continue;
        failure = result ? result : -ENODATA;
        explain_bad_file(file->path, failure, false);
    }
    return failure;
}

static bool is_journal(const struct unfinished_file *file)
{
    return spool_run_of(text_base_name(file->path), JOURNAL_SUFFIX);
}

/* A run's first file opens it, and a journal knows more about the run than a spool file does. */
static int compare_runs(const void *left, const void *right)
{
    const struct unfinished_file *a = left, *b = right;

    if (a->run_id != b->run_id)
        return COMPARE(a->run_id, b->run_id);
    if (is_journal(a) != is_journal(b))
        return COMPARE(is_journal(b), is_journal(a));
    return strcmp(a->path, b->path);
}

struct importer {
    struct link *link;
    bool is_open;
    struct run_closing closing;
};

static int pass_on(const struct message *message, void *context)
{
    struct importer *importer = context;
    struct message reply;

    if (!importer->is_open) {
        if (!request_in(message))
            return -ENOMSG;
        if (link_ask(
                importer->link,
                &(struct message){ .type = MESSAGE_IMPORT_RUN, .request = *request_in(message) },
                MESSAGE_RUN_OPENED, &reply))
            return READING_STOPPED;
        message_release(&reply);
        importer->is_open = true;
    }
    if (message->type == MESSAGE_CLOSE_RUN) {
        importer->closing.ending = message->closing.ending;
        for (size_t i = 0; i < message->closing.warnings.count; i++)
            warnings_add(&importer->closing.warnings, strdup(message->closing.warnings.items[i]));
    }
    if (message->type != MESSAGE_SNAPSHOT)
        return 0;
    struct snapshot snapshot = message->snapshot;
    if (snapshot.run_id != importer->closing.run_id)
        return -EBADMSG;
    return link_deliver(importer->link, &snapshot) == 0 ? 0 : READING_STOPPED;
}

/* Returns 0 if all that was passed on is stored, or else logs. */
static int store_run(struct importer *importer)
{
    struct message reply;
    int result =
        link_ask(importer->link,
                 &(struct message){ .type = MESSAGE_CLOSE_RUN, .closing = importer->closing },
                 MESSAGE_REPORT, &reply);

    if (result)
        return result;
    summary_print(&reply.report);
    summary_print_fate(&reply.report);
    if (*reply.report.failure)
        result = -EIO;
    else if (importer->link->left_out_rows)
        result = -ENOMEM;
    else if (!*reply.report.path)
        log_info("run " RUN_ID_FORMAT " has nothing new to store", importer->closing.run_id);
    message_release(&reply);
    return result;
}

/* A process that still runs may have put a newer file in its place, and a journal in the unfinished
 * folder is the collector's to remove. */
static void remove_imported(const struct unfinished_file *file)
{
    bool is_collectors = strstr(file->path, UNFINISHED_FOLDER "/") &&
                         !spool_run_of(text_base_name(file->path), SPOOL_SUFFIX);

    if (!is_collectors && spool_stamp(file->path) == file->stamp)
        unlink(file->path);
}

/* The files are those of one run. A bad one does not keep the others from being stored. Logs. */
static int import_run(struct link *link, struct unfinished_file *files, size_t count)
{
    struct importer importer = {
        .link = link,
        .closing = { .run_id = files->run_id, .ending = { .passes = 1, .abandoned = true } },
    };
    int failure = 0;

    for (size_t i = 0; i < count && failure != READING_STOPPED; i++) {
        int result = spool_read_path(files[i].path, pass_on, &importer);

        /* A collector that is killed can leave half a message, which it had not acknowledged. */
        files[i].is_taken = result == 0 || (result == -ENODATA && is_journal(&files[i]));
        if (files[i].is_taken)
            continue;
        failure = result;
        if (failure != READING_STOPPED)
            explain_bad_file(files[i].path, failure, true);
    }
    int result = failure != READING_STOPPED && importer.is_open ? store_run(&importer) : -ECANCELED;
    for (size_t i = 0; result == 0 && i < count; i++) {
        if (files[i].is_taken)
            remove_imported(&files[i]);
    }
    warnings_free(&importer.closing.warnings);
    return failure ? failure : result;
}

/* Goes on after a failure, logs each, and returns the last. */
static int import_files(struct link *link, struct unfinished_files *files)
{
    if (files->count == 0) {
        log_info("there is nothing to import");
        return 0;
    }
    int failure = identify_runs(files);
    qsort(files->items, files->count, sizeof(*files->items), compare_runs);
    for (size_t first = 0, end = 0; first < files->count; first = end) {
        while (end < files->count && files->items[end].run_id == files->items[first].run_id)
            end++;
        if (!files->items[first].run_id)
            continue;
        int result = import_run(link, files->items + first, end - first);
        if (result)
            failure = result;
    }
    return failure;
}

/* Logs a failure. */
static int find_files(char **paths, const char *results_dir, struct unfinished_files *files)
{
    char fallback[64];
    int result = 0;

    spool_fallback_folder(fallback, sizeof(fallback));
    if (!*paths && access(results_dir, F_OK) == 0)
        result = unfinished_add(files, results_dir);
    if (result == 0 && !*paths && folder_is_private(fallback))
        result = unfinished_add(files, fallback);
    for (; result == 0 && *paths; paths++)
        result = unfinished_add(files, *paths);
    if (result)
        log_error("cannot list the files: %s", strerror(-result));
    return result;
}

int import_main(int argc, char **argv)
{
    struct profile_config config;
    struct unfinished_files files = { 0 };
    struct link link = { .wants_direct = true };
    int first_path = run_options_parse(command, option_names, argc, argv, &config);

    if (first_path < 0)
        return cli_exit_status(first_path);
    /* A reader that has seen enough, as head has, must not end it with files half dealt with. */
    signal(SIGPIPE, SIG_IGN);
    fill_closed_streams(0);
    limits_raise(NULL);
    int result = link_open_for_results(&link, config.plan.collector, config.plan.output_dir, NULL);
    if (result == 0)
        result = find_files(argv + first_path, link.address.results_dir, &files);
    if (result == 0)
        result = import_files(&link, &files);
    link_close(&link);
    unfinished_free(&files);
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
