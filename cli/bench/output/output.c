#include "cli/bench/output/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/bench/progress/progress.h"
#include "common/base/text.h"
#include "common/files/folder.h"
#include "common/store/benchmarks.h"
#include "common/store/store.h"

static void set_timestamp(struct bench_results *results)
{
    struct timespec now;
    struct tm local;

    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(results->timestamp, sizeof(results->timestamp), "%Y-%m-%dT%H:%M:%S",
                             localtime_r(&now.tv_sec, &local));
    snprintf(results->timestamp + length, sizeof(results->timestamp) - length, ".%06ld",
             now.tv_nsec / 1000);
}

/* Logs `result` if it is a failure, and returns it. */
static int explain(const char *path, int result)
{
    if (result == 0)
        return 0;
    report_error("cannot write %s: %s", path ?: "the results", strerror(-result));
    log_hint("choose a writable folder with --output-dir");
    return result;
}

int output_prepare(struct bench_results *results)
{
    const struct benchmark_config *config = results->config;
    struct machine_name derived;

    machine_name_derive(results->machine, &derived);
    /* A simulated CPU's roofs must not be taken for this machine's. */
    snprintf(results->name, sizeof(results->name), "%s%s",
             config->simulator && !config->name ? "simulated-on-" : "",
             config->name ?: derived.folder);
    set_timestamp(results);
    if (config->formats == 1 << FORMAT_TABLE)
        return 0;
    results->root = results_prepare_root(config->output_dir, "--output-dir");
    if (!results->root)
        return -EIO;
    results->folder = text_format("%s/%s", results->root, results->name);
    int result = results->folder ? results_make_folder(results->folder) : -ENOMEM;
    if (result == 0 && access(results->folder, W_OK | X_OK) != 0)
        result = -errno;
    return explain(results->folder, result);
}

static int make_parent_folder(char *path)
{
    char *slash = strrchr(path, '/');

    *slash = '\0';
    int result = results_make_folder(path);
    *slash = '/';
    return result;
}

/* Takes ownership of `path`. Logs. */
static int write_file(const struct bench_results *results, char *path,
                      int (*write)(const struct bench_results *results, const char *path))
{
    int result = path ? make_parent_folder(path) : -ENOMEM;

    if (result == 0)
        result = write(results, path);
    if (result == 0)
        log_info("wrote %s", path);
    explain(path, result);
    free(path);
    return result;
}

#if WITH_CAIRO
static char *plot_path(const struct bench_results *results)
{
    char moment[sizeof(results->timestamp)];

    /* Some file systems and scp dislike colons. */
    text_copy(moment, sizeof(moment), results->timestamp);
    for (char *colon; (colon = strchr(moment, ':'));)
        *colon = '-';
    return text_format("%s/plots/%s_%.23s.png", results->folder, test_names[results->config->test],
                       moment);
}
#endif

static void keep_first_error(int *first, int result)
{
    if (*first == 0)
        *first = result;
}

int output_write(const struct bench_results *results)
{
    const struct benchmark_config *config = results->config;
    const char *test = test_names[config->test];
    int result = 0;

    if (set_has(config->formats, FORMAT_TABLE) && config->verbosity >= LOG_RESULTS)
        output_print_table(results);
    if (set_has(config->formats, FORMAT_JSONL)) {
        char *path = text_format("%s/" BENCHMARKS_FILE, results->folder);

        keep_first_error(&result, write_file(results, path, output_append_records));
        keep_first_error(
            &result, explain(results->folder, store_machine(results->folder, results->machine)));
    }
    if (set_has(config->formats, FORMAT_CSV)) {
        char *path = text_format("%s/%s/%s_%s.csv", results->root, test, results->name, test);

        keep_first_error(&result, write_file(results, path, output_append_csv));
    }
#if WITH_CAIRO
    if (set_has(config->formats, FORMAT_PLOT))
        keep_first_error(&result, write_file(results, plot_path(results), output_draw_plot));
#endif
    return result;
}

void output_free(struct bench_results *results)
{
    free(results->root);
    free(results->folder);
}
