/* carm env: the variables with which a script measures its programs without carm profile. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/launch/environment.h"
#include "cli/launch/link.h"
#include "cli/launch/run_options.h"
#include "common/base/limits.h"
#include "common/base/random.h"
#include "common/files/folder.h"

static const struct cli_command command = {
    .name = "carm env",
    .synopsis = "[options]",
    .description = "Print shell commands that make carm measure the programs which a batch script\n"
                   "starts after them:\n"
                   "\n"
                   "    eval \"$(carm env)\"\n"
                   "    srun ./app\n"
                   "\n"
                   "The programs report to a running collector (carmd), which stores the run when\n"
                   "its last process ends. If there is none, they leave spool files for 'carm\n"
                   "import'. The output can hold the collector's secret key.",
};

static const char *const option_names[] = {
    "backend",        "aggregation",  "isa",        "data-type", "metrics",
    "app-name",       "machine-name", "output-dir", "collector", "verbose",
    "ignore-regions", "region-scope", NULL,
};

/* A batch job that has waited in a queue is not failed for want of a collector. */
static int find_collector(const struct profile_plan *plan, struct link *link)
{
    char *results_dir = results_prepare_root(plan->output_dir, "--output-dir");
    const char *shortage = link_find_shortage();

    if (!results_dir)
        return -EIO;
    int result = shortage ? -ECONNREFUSED : link_open(link, plan->collector, results_dir, NULL);
    if (shortage)
        log_warning("%s is too low to reach a collector, so the totals will wait in %s; raise "
                    "it, or store them with 'carm import'",
                    shortage, results_dir);
    else if (result == -ECONNREFUSED)
        log_warning("no collector answers%s%s, so the totals will wait in %s; store them with "
                    "'carm import', or by starting carmd",
                    plan->collector ? " at " : "", plan->collector ?: "", results_dir);
    if (result == -ECONNREFUSED) {
        link->address.results_dir = results_dir;
        return 0;
    }
    if (result == 0 && plan->output_dir && strcmp(results_dir, link->address.results_dir) != 0)
        log_warning("--output-dir is not used: the collector at %s stores results in %s",
                    link->endpoint, link->address.results_dir);
    free(results_dir);
    return result;
}

static int set_variables(const struct profile_plan *plan, struct link *link)
{
    int result = find_collector(plan, link);

    if (result)
        return result;
    result = environment_load_runtime(plan, random_id(), NULL);
    if (result)
        return result;
    bool has_endpoint = link->endpoint && (link->socket || plan->collector);
    return environment_set_pass(0, plan->backend, has_endpoint ? link->endpoint : "",
                                &link->address);
}

int env_main(int argc, char **argv)
{
    struct profile_config config;
    struct link link = { 0 };
    int rest = run_options_parse(command, option_names, argc, argv, &config);
    const struct profile_plan *plan = &config.plan;

    if (rest < 0)
        return cli_exit_status(rest);
    if (rest < argc || strcmp(plan->backend, "perf") == 0) {
        log_error("%s", rest < argc ? "carm env runs no command"
                                    : "--backend perf needs a command to watch");
        log_hint("use carm profile for that");
        return EXIT_USAGE;
    }
    limits_raise(NULL);
    int result = set_variables(plan, &link);
    link_close(&link);
    if (result)
        return EXIT_FAILURE;
    environment_print();
    if (fflush(stdout) == 0)
        return EXIT_SUCCESS;
    log_error("cannot write the variables: %s", strerror(errno));
    return EXIT_FAILURE;
}
