/* region_pair PAIRS [nested]: prints the nanoseconds of one begin and end, and the peak RSS in KB.
 */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "common/base/clock.h"

int main(int argc, char **argv)
{
    long pairs = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    struct rusage usage;

    /* The first pair sets everything up. */
    if (PAPI_hl_region_begin("compute") != PAPI_OK || PAPI_hl_region_end("compute") != PAPI_OK)
        return EXIT_FAILURE;
    if (argc > 2)
        PAPI_hl_region_begin("outer");
    uint64_t start_ns = monotonic_ns();
    for (long i = 0; i < pairs; i++) {
        PAPI_hl_region_begin("compute");
        PAPI_hl_region_end("compute");
    }
    uint64_t spent_ns = monotonic_ns() - start_ns;
    if (argc > 2)
        PAPI_hl_region_end("outer");
    getrusage(RUSAGE_SELF, &usage);
    printf("%.1f %ld\n", (double)spent_ns / (double)pairs, usage.ru_maxrss);
    return EXIT_SUCCESS;
}
