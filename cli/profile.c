/* carm profile: its options. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/launch/profiler.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/console/options.h"
#include "common/results/folder.h"
#include "common/wire/environment.h"

struct profile_config {
    struct profile_plan plan;
    enum log_level verbosity;
};

static const char *const backend_names[] = { "auto", "dbi", "clock", NULL };

static int parse_backend(const struct cli_option *option, const char *value, void *field)
{
    unsigned choice;

    if (cli_parse_choice(option, strcmp(value, "dynamorio") == 0 ? "dbi" : value, &choice))
        return -EINVAL;
    *(const char **)field = backend_names[choice];
    return 0;
}

static int parse_machine_name(const struct cli_option *option, const char *value, void *field)
{
    if (results_name_is_safe(value))
        return cli_parse_text(option, value, field);
    log_error("--%s '%s' cannot name a folder; choose 1 to 255 bytes without a slash", option->name,
              value);
    return -EINVAL;
}

#define FIELD(name) .offset = offsetof(struct profile_config, plan.name)

static const struct cli_option options[] = {
    { .name = "backend",
      .arg = "NAME",
      .fallback = "auto",
      .help = "dbi (or dynamorio) counts FLOPs and bytes exactly;\n"
              "clock only takes times; auto picks the first that\nworks",
      .parse = parse_backend,
      .choices = backend_names,
      FIELD(backend) },
    { .name = "aggregation",
      .arg = "MODE",
      .fallback = "global",
      .help = "what a point stands for: global, rank, thread,\nregion_merged or region_per_thread",
      .parse = cli_parse_choice,
      .choices = aggregation_names,
      FIELD(aggregation) },
    { .name = "merge-runs",
      .help = "run the command again, natively, for the times",
      .parse = cli_parse_switch,
      FIELD(merge_runs) },
    { .name = "app-name",
      .arg = "NAME",
      .help = "the start of each label (default: from the command)",
      .parse = cli_parse_text,
      FIELD(app_name) },
    { .name = "machine-name",
      .arg = "NAME",
      .help = "the results subfolder (default: CPU model and hash)",
      .parse = parse_machine_name,
      FIELD(machine_name) },
    { .name = "output-dir",
      .arg = "DIR",
      .help = "the results folder (default: ~/.local/share/carm)",
      .parse = cli_parse_path,
      FIELD(output_dir) },
    { .name = "collector",
      .arg = "ENDPOINT",
      .help = "report to this carmd (default: $" ENV_COLLECTOR ", else\n"
              "the results folder's, else a private one)",
      .parse = cli_parse_path,
      FIELD(collector) },
    { .name = "keep-artifacts",
      .help = "keep the temporary carm-profile-* folder",
      .parse = cli_parse_switch,
      FIELD(keep_artifacts) },
    CLI_VERBOSE_OPTION(struct profile_config),
    { 0 },
};

static const struct cli_command command = {
    .name = "carm profile",
    .synopsis = "[options] -- COMMAND [ARGUMENT...]",
    .description =
        "Run COMMAND, and measure the regions that it marks with PAPI_hl_region_begin/end\n"
        "or with carm.h. COMMAND may be threaded, a script, or mpirun. Results go to\n"
        "stderr and to applications.jsonl; the exit status is the command's.",
    .options = options,
};

/* carm-roofline's rule, so that both tools give a command the same labels. */
static const char *app_name_from(char *const *words)
{
    const char *chosen = NULL;

    for (; *words; words++) {
        if (**words != '-' && (!chosen || strchr(*words, '/')))
            chosen = *words;
    }
    return chosen && *text_base_name(chosen) ? text_base_name(chosen) : "app";
}

/* Otherwise a socket would take a closed stream's number, and get our messages. The stand-ins
 * close on exec, so the command finds the streams as they were. */
static void reserve_standard_streams(void)
{
    int fd;

    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

int profile_main(int argc, char **argv)
{
    const char *collector = getenv(ENV_COLLECTOR);
    struct profile_config config = { .plan.collector = collector && *collector ? collector : NULL };
    int first_word = cli_parse(&command, argc, argv, &config);

    if (first_word < 0)
        return first_word == CLI_HELP_SHOWN ? EXIT_SUCCESS : EXIT_USAGE;
    if (first_word == argc) {
        log_error("there is no command to profile");
        log_hint("put it after two dashes: carm profile -- ./app");
        return EXIT_USAGE;
    }
    log_set_level(config.verbosity);
    config.plan.command = argv + first_word;
    if (!config.plan.app_name)
        config.plan.app_name = app_name_from(config.plan.command);
    reserve_standard_streams();
    return profiler_run(&config.plan);
}
