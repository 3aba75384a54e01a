/* carm profile: runs a command and measures it. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/launch/child.h"
#include "cli/launch/run_options.h"
#include "common/base/text.h"
#include "common/console/streams.h"

static const struct cli_command command = {
    .name = "carm profile",
    .synopsis = "[options] -- COMMAND [ARGUMENT...]",
    .description =
        "Run COMMAND, measure its FLOPs, bytes and time, and store them as a run. COMMAND\n"
        "may be a threaded program, a script, mpirun or srun.\n"
        "\n"
        "    carm profile -- ./app input.txt\n"
        "    carm profile --app-name app -- mpirun -np 64 ./app\n"
        "\n"
        "If the program marks regions, with the markers of carm, PAPI, LIKWID or Kokkos,\n"
        "carm measures those. Otherwise it measures the whole program, by function and\n"
        "loop. The summary goes to stderr, and 'carm report' then says what to try. carm\n"
        "ends with the exit status of COMMAND.",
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

static void list_metrics(void)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        printf("%-24s%s\n", metric_names[metric], metric_descriptions[metric]);
}

int profile_main(int argc, char **argv)
{
    struct profile_config config;
    int first_word = run_options_parse(command, NULL, argc, argv, &config);

    if (first_word < 0)
        return cli_exit_status(first_word);
    if (config.list_metrics) {
        list_metrics();
        return EXIT_SUCCESS;
    }
    if (first_word == argc) {
        log_error("there is no command to profile");
        log_hint("put it after two dashes: carm profile -- ./app");
        return EXIT_USAGE;
    }
    config.plan.command = argv + first_word;
    if (!config.plan.app_name)
        config.plan.app_name = app_name_from(config.plan.command);
    /* The command is to find its streams as they were. */
    fill_closed_streams(O_CLOEXEC);
    struct profile_ending ending = profiler_run(&config.plan);
    if (ending.signal)
        die_of_signal(ending.signal);
    return ending.status;
}
