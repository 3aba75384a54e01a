/* Splits random numbers at a threshold with a branch. The cure selects without one. */
#include "planted.h"

enum { COUNT = 1 << 18 };

static uint8_t values[COUNT];
uint8_t kept[COUNT + 1];

void setup(void)
{
    for (int i = 0; i < COUNT; i++)
        values[i] = (uint8_t)(next_random() >> 20);
}

void kernel(void)
{
    for (int pass = 0; pass < 8; pass++) {
        size_t count = 0;

        for (int i = 0; i < COUNT; i++) {
#ifdef CURED
            kept[count] = values[i];
            count += values[i] < 128;
#else
            if (values[i] < 128)
                kept[count++] = values[i];
#endif
        }
        END_OF_PASS();
    }
}
