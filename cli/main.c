/* carm: picks the command. */
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "common/base/array.h"
#include "common/base/version.h"
#include "common/console/log.h"
#include "common/console/options.h"

static int help_main(int argc, char **argv);

static int version_main(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    puts("carm " CARM_VERSION);
    return EXIT_SUCCESS;
}

static const struct command {
    const char *name;
    const char *summary; /* NULL hides it */
    int (*run)(int argc, char **argv);
} commands[] = {
    { "benchmark", "measure the roofs of this machine", benchmark_main },
    { "profile", "measure a program, and store the run", profile_main },
    { "runs", "list the stored runs", runs_main },
    { "report", "say what limits a run, and what to try", report_main },
    { "annotate", "show a function's source with the time of each line", annotate_main },
    { "compare", "show what changed between two runs", compare_main },
    { "convert", "convert the CSV files of the first CARM tool", convert_main },
    { "gui", "serve the dashboard", gui_main },
    { "paraver", "place the bursts of a Paraver trace on the roofline", paraver_main },
    { "doctor", "check what this machine can measure, and how well", doctor_main },
    { "env", "print the variables that profile a batch script", env_main },
    { "import", "store results that could not reach their collector", import_main },
    { "--version", "print the version", version_main },
    { "--help", "show this help", help_main },
    { "-h", NULL, help_main },
};

static int help_main(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    puts("Usage: carm COMMAND [options]\n\n"
         "Place a program on the Cache-Aware Roofline Model, and say what limits it.\n"
         "Start with 'carm benchmark', 'carm profile -- ./app' and 'carm report'.\n");
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        if (commands[i].summary)
            printf("  %-12s%s\n", commands[i].name, commands[i].summary);
    }
    puts("\n'carm COMMAND --help' lists a command's options.");
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    const struct command *likely = commands;

    if (argc < 2)
        return help_main(argc, argv);
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
        if (cli_distance(argv[1], commands[i].name) < cli_distance(argv[1], likely->name))
            likely = &commands[i];
    }
    if (cli_distance(argv[1], likely->name) <= CLI_NEAR_DISTANCE)
        log_error("unknown command '%s'; did you mean %s?", argv[1], likely->name);
    else
        log_error("unknown command '%s'", argv[1]);
    log_hint("'carm --help' lists the commands");
    return EXIT_USAGE;
}
