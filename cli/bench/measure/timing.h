/* Times measurements in short trials until the best ones agree. */
#pragma once

#include "cli/bench/plan/measurement.h"
#include "cli/bench/process/runner.h"

/* Visits the unfinished measurements in turn, so that a spell of noise costs each a visit rather
 * than one of them all. A measurement finishes when its best visits agree or `cap_s` is spent;
 * `on_finish`, unless NULL, is then called. Returns 0, or the runner's -errno. */
int timing_run(struct runner *runner, struct measurements *measurements, double cap_s,
               void (*on_finish)(void));

struct timing_limits {
    double trial_s; /* about how long a trial should be */
    double cap_s;   /* the most for a round */
};

/* One visit of a kernel. It sets the request's passes and trials. Returns as timing_run does. */
int timing_visit(struct runner *runner, struct timing_request request, struct timing *timing,
                 struct timing_limits limits);

struct visit {
    double trial_s;  /* the best */
    double spent_s;  /* on the whole visit */
    double lost_s;   /* the most that a thread was off its CPU */
    double clock_hz; /* 0 if it was not read */
};

/* Takes in a visit, and decides whether the round is finished. */
void timing_add_visit(struct timing *timing, struct visit visit, struct timing_limits limits);

/* Leaves the CPUs idle for a moment between turns. The host of a virtual machine places a CPU anew
 * when it wakes, and may then give it a core of its own. */
void timing_pause(void);

#define DOUBTFUL_LOST_SHARE 0.15

/* How many more rounds a suspect timing gets. */
enum { TIMING_REPEATS = 2 };

/* Starts another round. The best visits so far still count. */
void timing_reopen(struct timing *timing);

/* Whether a finished timing is in doubt by itself: it lost CPU time, had too few visits, or has a
 * spread above `most_spread`. Writes the reason, or an empty text. */
bool timing_doubt(const struct timing *timing, double most_spread, char doubt[DOUBT_SIZE]);
