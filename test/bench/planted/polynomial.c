/* A polynomial of each number in L1, in two independent halves. Compiler flags decide its width. */
#include "planted.h"

#ifndef REAL
#define REAL double
#endif

enum { COUNT = 1024, PASSES = 2000 };

static REAL inputs[COUNT];
REAL outputs[COUNT];

void setup(void)
{
    for (int i = 0; i < COUNT; i++)
        inputs[i] = (REAL)i / COUNT;
}

void kernel(void)
{
    for (int pass = 0; pass < PASSES; pass++) {
        for (int i = 0; i < COUNT; i++) {
            REAL x = inputs[i], square = x * x;
            REAL even = ((3 * square + 5) * square + 7) * square + 9;
            REAL odd = ((4 * square + 6) * square + 8) * square + 10;

            outputs[i] = even + x * odd;
        }
        END_OF_PASS();
    }
}
