/* Integer mixing of independent words, which only fewer instructions would speed up. */
#include "planted.h"

enum { COUNT = 1024 };

uint64_t words[COUNT];

void setup(void)
{
    for (int i = 0; i < COUNT; i++)
        words[i] = next_random();
}

void kernel(void)
{
    for (int pass = 0; pass < 3000; pass++) {
        for (int i = 0; i < COUNT; i++) {
            uint64_t word = words[i];

            words[i] = (word ^ word >> 7) + (word << 3 | word >> 50) + (~word & word >> 13);
        }
        END_OF_PASS();
    }
}
