#include "common/base/bundle.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The file that holds this code, in bin/ or lib/. The loader knows a main program only by its first
 * argument. That is a path if the loader was itself run as the program, as for the sender, and
 * there is then no AT_BASE. */
static const char *own_file(void)
{
    struct link_map *object;
    Dl_info info;

    if (!dladdr1((void *)own_file, &info, (void **)&object, RTLD_DL_LINKMAP))
        return "";
    return *object->l_name || !getauxval(AT_BASE) ? info.dli_fname : "/proc/self/exe";
}

int bundle_find(const char *name, char path[PATH_MAX])
{
    /* The runtime may have been preloaded through a link. */
    if (!realpath(own_file(), path))
        return -ENOENT;
    char *end = strrchr(path, '/');
    size_t room = PATH_MAX - (size_t)(end - path);
    if ((size_t)snprintf(end, room, "/../lib/carm/bundled/%s", name) >= room)
        return -ENOENT;
    return access(path, F_OK) == 0 ? 0 : -ENOENT;
}
