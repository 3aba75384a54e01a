#include "cli/launch/workspace.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/console/log.h"
#include "common/wire/endpoint.h"

static char *create_in(const char *parent, const char *command)
{
    char *path = text_format("%s/carm-%s-XXXXXX", parent, command);

    if (path && mkdtemp(path))
        return path;
    free(path);
    return NULL;
}

char *workspace_create(const char *command)
{
    const char *preferred = getenv("TMPDIR");
    char *path = NULL;

    /* The path goes into a socket address, and may go into LD_PRELOAD. */
    if (preferred && *preferred == '/' && !strpbrk(preferred, " :") &&
        strlen(preferred) + strlen(command) + strlen("/carm--XXXXXX/collector") <= IPC_PATH_MAX)
        path = create_in(preferred, command);
    if (!path)
        path = create_in("/tmp", command);
    if (!path) {
        log_error("cannot make a temporary folder in /tmp: %s", strerror(errno));
        log_hint("set TMPDIR to a short, writable path without spaces");
    }
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void workspace_remove(const char *path)
{
    enum { OPEN_FOLDERS_MAX = 4 };

    nftw(path, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}
