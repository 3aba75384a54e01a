#include "cli/launch/installation.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/console/log.h"

char *installation_find(const char *relative_path)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *path = self ? text_format("%s/%s", dirname(dirname(self)), relative_path) : NULL;

    free(self);
    if (path && access(path, R_OK) == 0)
        return path;
    log_error("cannot find %s: %s", path ? path : relative_path, strerror(errno));
    log_hint("keep bin/ and lib/ of the build together, or run make again");
    free(path);
    return NULL;
}
