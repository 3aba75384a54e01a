/* Takes keys modulo a size that the compiler cannot see. The cure makes it a constant. */
#include "planted.h"

enum { COUNT = 1024, BUCKETS = 1021 };

static uint64_t keys[COUNT];
uint64_t buckets[COUNT], bucket_count;

void setup(void)
{
    bucket_count = BUCKETS;
    for (int i = 0; i < COUNT; i++)
        keys[i] = next_random() << 20;
}

void kernel(void)
{
#ifdef CURED
    const uint64_t size = BUCKETS;
#else
    const uint64_t size = bucket_count;
#endif
    for (int pass = 0; pass < 2000; pass++) {
        for (int i = 0; i < COUNT; i++)
            buckets[i] = keys[i] % size;
        END_OF_PASS();
    }
}
