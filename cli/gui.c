/* carm gui: carmd in the foreground, which also parses the options. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/launch/installation.h"
#include "common/console/log.h"

int gui_main(int argc, char **argv)
{
    char *daemon = installation_find("bin/carmd");

    (void)argc;
    if (daemon) {
        argv[0] = "carm gui";
        execv(daemon, argv);
        log_error("cannot start %s: %s", daemon, strerror(errno));
    }
    free(daemon);
    return EXIT_FAILURE;
}
