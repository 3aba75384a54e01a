/* Fills a large buffer that it allocates anew each time. The cure keeps the buffer. */
#include <sys/mman.h>

#include "planted.h"

enum { COUNT = 1 << 21 };

static double *buffer;

static void allocate(void)
{
    buffer = mmap(NULL, COUNT * sizeof(double), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                  -1, 0);
    if (buffer == MAP_FAILED)
        abort();
    madvise(buffer, COUNT * sizeof(double), MADV_NOHUGEPAGE);
}

void setup(void)
{
    allocate();
}

void kernel(void)
{
#ifndef CURED
    munmap(buffer, COUNT * sizeof(double));
    allocate();
#endif
    for (int i = 0; i < COUNT; i++)
        buffer[i] = 0.5 * i;
}
