#include "preload/engine/x86_64/overhead.h"

#include <sys/param.h>

#include "common/base/clock.h"

enum { SLOTS_PER_TURN = 64, TURNS = 400, TRIES = 2, PS_PER_NS = 1000 };

/* A clock that is coarse, or an emulator, gives times that no core has. */
enum { SLOT_MIN_PS = 20, SLOT_MAX_PS = 250 };

static uint64_t time_turns_ns(void)
{
    uint64_t start_ns = monotonic_ns();

    for (int turn = 0; turn < TURNS; turn++)
        __asm__ volatile(".rept %c0\nnopl (%%rax)\n.endr" : : "i"(SLOTS_PER_TURN - 1));
    return monotonic_ns() - start_ns;
}

uint32_t overhead_measure_slot_ps(void)
{
    uint64_t best_ns = UINT64_MAX;

    for (int attempt = 0; attempt < TRIES; attempt++) {
        uint64_t duration_ns = time_turns_ns();

        best_ns = MIN(best_ns, duration_ns);
    }
    uint64_t measured_ps = best_ns * PS_PER_NS / ((uint64_t)TURNS * SLOTS_PER_TURN);
    return (uint32_t)MIN(MAX(measured_ps, SLOT_MIN_PS), SLOT_MAX_PS);
}

uint32_t overhead_update_slot_ps(uint32_t slot_ps)
{
    enum { WEIGHT_OF_PAST = 3 };

    return (WEIGHT_OF_PAST * slot_ps + overhead_measure_slot_ps() + WEIGHT_OF_PAST / 2) /
           (WEIGHT_OF_PAST + 1);
}
