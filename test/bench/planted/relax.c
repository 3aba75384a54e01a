/* Many passes over two arrays of KIB each. The cure takes a block through all of them at once. */
#include "planted.h"

#ifndef KIB
#define KIB 128
#define BLOCK 1024
#define PASSES 4096
#endif

enum { COUNT = KIB * 128 };

#ifndef CURED
#undef BLOCK
#define BLOCK COUNT
#endif

static double *field, *source;

void setup(void)
{
    field = new_doubles(COUNT);
    source = new_doubles(COUNT);
}

void kernel(void)
{
    for (size_t first = 0; first < COUNT; first += BLOCK) {
        double *restrict to = field + first, *restrict from = source + first;

        for (int pass = 0; pass < PASSES; pass++) {
#pragma GCC unroll 4
            for (size_t i = 0; i < BLOCK; i++)
                to[i] = 0.5 * to[i] + from[i];
            END_OF_PASS();
        }
    }
}
