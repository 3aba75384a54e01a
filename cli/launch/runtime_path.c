#include "cli/launch/runtime_path.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/launch/installation.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"
#include "common/wire/spool.h"

/* LD_PRELOAD splits at spaces and colons, and has no quoting. */
static bool fits_preload(const char *path)
{
    return !strpbrk(path, " :");
}

static bool leads_to(const char *link, const char *library)
{
    char *target = realpath(link, NULL), *wanted = realpath(library, NULL);
    bool is_same = target && wanted && strcmp(target, wanted) == 0;

    free(target);
    free(wanted);
    return is_same;
}

/* A link that an earlier or a simultaneous run has made serves as well. NULL if there is none. */
static char *link_from(const char *folder, const char *library)
{
    char *link = text_format("%s/%s", folder, text_base_name(library));

    if (link && *link == '/' && fits_preload(link) && results_make_folder(folder) == 0 &&
        (symlink(library, link) == 0 || leads_to(link, library)))
        return link;
    free(link);
    return NULL;
}

/* Unlike a temporary folder, the home folder is seen by other hosts and in containers. */
static char *link_from_home(const char *library)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    bool has_state = state && *state == '/';

    if (!has_state && !home)
        return NULL;
    char *folder =
        text_format("%s%s/carm/runtime-%08" PRIx32, has_state ? state : home,
                    has_state ? "" : "/.local/state", spool_checksum(library, strlen(library)));
    char *link = folder ? link_from(folder, library) : NULL;
    free(folder);
    return link;
}

char *runtime_path_for_loader(const char *workspace)
{
    char *library = installation_find("lib/libcarm_preload.so");

    if (!library || fits_preload(library))
        return library;
    char *link = link_from_home(library);
    if (!link && workspace)
        link = link_from(workspace, library);
    if (!link) {
        log_error("LD_PRELOAD cannot hold the path %s, and there is no place for a link to it",
                  library);
        log_hint("set XDG_STATE_HOME to a writable folder without spaces and colons, or move carm "
                 "to one");
    }
    free(library);
    return link;
}
