/* The options of carm profile, some of which carm env and carm import share. */
#pragma once

#include "cli/launch/profiler.h"
#include "common/console/log.h"
#include "common/console/options.h"

struct profile_config {
    struct profile_plan plan;
    enum log_level verbosity;
    bool list_metrics;
    /* carm-roofline's options for things that carm does not have. */
    bool unused_switch;
    const char *unused_text;
};

/* As cli_parse, with those options that the NULL-terminated `names` lists, or with all if that is
 * NULL. Also fills in the defaults that need no command, and sets the log's level. */
int run_options_parse(struct cli_command command, const char *const *names, int argc, char **argv,
                      struct profile_config *config);
