/* A program that defines the markers itself: as carm-roofline's library does, or with OWN_MARKERS
 * for purposes of its own. */
#include <stdint.h>

#include "scenario.h"

static volatile int depth;

__attribute__((noinline)) void carm_region_begin(const char *name)
{
    CHECK(name && depth++ == 0);
}

__attribute__((noinline)) void carm_region_end(const char *name)
{
    CHECK(name && --depth == 0);
}

#ifndef OWN_MARKERS
void carm_region_set_process_identity(uint64_t index, uint64_t id)
{
    CHECK(index == 0 && id == 1);
}
#endif

SCENARIO(twice)
{
    work(7);
    for (int i = 0; i < 2; i++) {
        carm_region_begin(arguments[1]);
        work(1000);
#ifdef OWN_MARKERS
        CHECK(depth == 1);
#endif
        carm_region_end(arguments[1]);
    }
}
