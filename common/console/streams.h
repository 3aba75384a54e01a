#pragma once

#include <fcntl.h>
#include <unistd.h>

/* Opens /dev/null, with these extra flags, in place of each standard stream that is closed.
 * Otherwise the next pipe or socket would take its number, and get what is printed. */
static inline void fill_closed_streams(int open_flags)
{
    int fd;

    while ((fd = open("/dev/null", O_RDWR | open_flags)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}
