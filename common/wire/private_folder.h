#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whether it is this user's and nobody else can enter it: in /tmp, anyone may have made it first.
 */
static inline bool folder_is_private(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}
