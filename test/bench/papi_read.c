/* Under --backend papi, compares a region pair with two bare PAPI_read calls on the same event set.
 */
#include <papi.h>

#include "test/bench/turns.h"

enum { PAIRS = 1000, EVENTS_MAX = 16, SETS_MAX = 8 };

int main(void)
{
    long long values[EVENTS_MAX];
    double ratios[TURNS];
    int set = 0, state = 0;

    /* A thread can run only one set, so this borrows the runtime's. */
    PAPI_hl_region_begin("compute");
    PAPI_hl_region_end("compute");
    if (PAPI_is_initialized() == PAPI_NOT_INITED)
        return EXIT_FAILURE;
    while (PAPI_state(set, &state) != PAPI_OK || !(state & PAPI_RUNNING)) {
        if (++set == SETS_MAX)
            return EXIT_FAILURE;
    }
    for (int turn = 0; turn < TURNS; turn++) {
        uint64_t start_ns = monotonic_ns();

        for (int i = 0; i < 2 * PAIRS; i++)
            PAPI_read(set, values);
        uint64_t middle_ns = monotonic_ns();
        for (int i = 0; i < PAIRS; i++) {
            PAPI_hl_region_begin("compute");
            PAPI_hl_region_end("compute");
        }
        ratios[turn] = (double)(monotonic_ns() - middle_ns) / (double)(middle_ns - start_ns);
    }
    print_ratios("software_events", ratios);
    return EXIT_SUCCESS;
}
