/* carm convert: its options, and the search for its input. */
#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/convert/conversion.h"
#include "cli/convert/legacy.h"
#include "common/base/array.h"
#include "common/console/log.h"
#include "common/files/folder.h"
#include "common/store/benchmarks.h"
#include "common/store/stored_runs.h"

enum convert_format { FORMAT_CSV, FORMAT_JSONL, FORMAT_NOT_GIVEN };

static const char *const format_names[] = { "legacy-csv", "jsonl", NULL };

static const struct {
    const char *patterns[2]; /* of the files to take from a folder */
    int (*convert)(struct conversion *conversion, const char *path);
} readers[] = {
    [FORMAT_CSV] = { { "*" APPLICATIONS_SUFFIX, "*" ROOFLINE_SUFFIX }, convert_csv },
    [FORMAT_JSONL] = { { APPLICATIONS_FILE, BENCHMARKS_FILE }, convert_jsonl },
};

struct convert_config {
    enum convert_format from, to;
    const char *output_dir;
    struct conversion conversion;
};

#define FIELD(name) .offset = offsetof(struct convert_config, name)

static const struct cli_option options[] = {
    { .name = "from",
      .arg = "FORMAT",
      .help = "what INPUT is: legacy-csv or jsonl",
      .parse = cli_parse_choice,
      .choices = format_names,
      FIELD(from) },
    { .name = "to",
      .arg = "FORMAT",
      .help = "the other of the two",
      .parse = cli_parse_choice,
      .choices = format_names,
      FIELD(to) },
    { .name = "output-dir",
      .arg = "DIR",
      .help = "where the files go (default: ~/.local/share/carm)",
      .parse = cli_parse_path,
      FIELD(output_dir) },
    { .name = "overwrite",
      .help = "replace files that exist, with all that they hold",
      .parse = cli_parse_switch,
      FIELD(conversion.overwrite) },
    { .name = "dry-run",
      .help = "check the input, and say what would be written",
      .parse = cli_parse_switch,
      FIELD(conversion.dry_run) },
    { .name = "allow-lossy",
      .help = "drop what CSV has no room for",
      .parse = cli_parse_switch,
      FIELD(conversion.allow_lossy) },
    { 0 },
};

static const struct cli_command command = {
    .name = "carm convert",
    .synopsis = "INPUT --from FORMAT --to FORMAT [options]",
    .description =
        "Convert between the CSV files of the first CARM tool, NAME_roofline.csv and\n"
        "NAME_applications.csv, and a results folder. INPUT is one file, or a folder to\n"
        "search. If any of it is wrong, nothing is written.",
    .options = options,
    .fewest_operands = 1,
    .most_operands = 1,
};

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_wanted(const FTSENT *entry, const char *const patterns[2])
{
    /* macOS leaves files named ._NAME beside those that it has copied. */
    return entry->fts_level == FTS_ROOTLEVEL ||
           fnmatch(patterns[0], entry->fts_name, FNM_CASEFOLD | FNM_PERIOD) == 0 ||
           fnmatch(patterns[1], entry->fts_name, FNM_CASEFOLD | FNM_PERIOD) == 0;
}

static int convert_all(struct convert_config *config, char *input)
{
    const char *const *patterns = readers[config->from].patterns;
    FTS *tree = fts_open((char *[]){ input, NULL }, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    int result = 0;
    size_t entries = 0;

    for (FTSENT *entry; tree && result == 0 && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR) {
            log_error("cannot read %s: %s; check the path", entry->fts_path,
                      strerror(entry->fts_errno));
            result = -EIO;
        } else if (!S_ISDIR(entry->fts_statp->st_mode) && is_wanted(entry, patterns)) {
            result = readers[config->from].convert(&config->conversion, entry->fts_path);
        }
    }
    if (tree)
        fts_close(tree);
    for (size_t i = 0; i < config->conversion.count; i++)
        entries += config->conversion.files[i]->entries;
    if (result || entries)
        return result;
    log_error("'%s' has nothing to convert", input);
    log_hint("name a file with results, or a folder that holds %s or %s", patterns[0], patterns[1]);
    return -ENOENT;
}

static int write_all(struct convert_config *config)
{
    if (config->conversion.dry_run && config->output_dir)
        return conversion_write(&config->conversion, config->output_dir);
    char *root = results_prepare_root(config->output_dir, "--output-dir");
    int result = root ? conversion_write(&config->conversion, root) : -EIO;
    free(root);
    return result;
}

int convert_main(int argc, char **argv)
{
    struct convert_config config = { .from = FORMAT_NOT_GIVEN, .to = FORMAT_NOT_GIVEN };
    int result = cli_parse_with_operands(&command, argc, argv, &config);

    if (result < 0)
        return cli_exit_status(result);
    if (config.from == FORMAT_NOT_GIVEN || config.to == FORMAT_NOT_GIVEN ||
        config.from == config.to) {
        log_error("give either --from legacy-csv --to jsonl, or --from jsonl --to legacy-csv");
        return EXIT_USAGE;
    }
    result = convert_all(&config, argv[1]);
    if (result == 0)
        result = write_all(&config);
    if (result == -ENOMEM)
        log_error("out of memory; convert fewer files at a time");
    conversion_clear(&config.conversion);
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
