/* What became of a run: whether it is whole, and what the user must be told. */
#pragma once

#include "common/base/warnings.h"
#include "common/run/run.h"

/* How the command ended, as its launcher saw it. */
struct run_ending {
    int32_t exit_status; /* as a shell reports it */
    int32_t signal;      /* that killed the command, or 0 */
    uint32_t passes;     /* how often the command ran */
    bool abandoned;      /* the launcher was lost, so the other fields are not known */
    bool detached;       /* there never was a launcher, so there is no status */
    const char *host; /* the launcher's, which warnings need not name; borrowed, and may be NULL */
};

/* Words the run's notices and everything else that went wrong, once for each cause, and marks the
 * rows that it makes incomplete. Returns whether the run is complete. A warning for which there is
 * no memory is left out. */
bool run_assess(struct run *run, const struct run_ending *ending, struct warnings *warnings);
