/* papi_read PAIRS [regions]: prints the nanoseconds of two bare PAPI_read calls on the events of
 * carm's software recipe, or of a region pair. The figure is the best of many short bursts. */
#include <dlfcn.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"

enum { BURST = 1000 };

int main(int argc, char **argv)
{
    long bursts = (argc > 1 ? strtol(argv[1], NULL, 10) : 0) / BURST;
    /* A program that names PAPI_start would have PAPI left to itself. */
    int (*start)(int) = dlsym(RTLD_DEFAULT, "PAPI_start");
    uint64_t least_ns = UINT64_MAX;
    long long values[2];
    int set = PAPI_NULL;

    if (argc <= 2 &&
        (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
         PAPI_create_eventset(&set) != PAPI_OK ||
         PAPI_add_named_event(set, "perf::TASK-CLOCK") != PAPI_OK ||
         PAPI_add_named_event(set, "perf::PAGE-FAULTS") != PAPI_OK || start(set) != PAPI_OK))
        return EXIT_FAILURE;
    for (long burst = 0; burst < bursts; burst++) {
        uint64_t start_ns = monotonic_ns();

        for (int i = 0; i < BURST && argc > 2; i++) {
            PAPI_hl_region_begin("compute");
            PAPI_hl_region_end("compute");
        }
        for (int i = 0; i < 2 * BURST && argc <= 2; i++)
            PAPI_read(set, values);
        least_ns = MIN(least_ns, monotonic_ns() - start_ns);
    }
    printf("%.1f\n", (double)least_ns / BURST);
    return EXIT_SUCCESS;
}
