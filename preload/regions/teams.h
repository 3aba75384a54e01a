/* The threads of an OpenMP team work for the regions that were open where the team was started, and
 * a task for those where it was made. Each thread sees to that itself. These go through the gate
 * themselves. */
#pragma once

#include "preload/threads/thread.h"

struct team {
    struct handoff handoff;
    const void *starter; /* its rows_lock_token */
};

/* What a thread worked for before its share of a team's work, or before a task. */
struct earlier_work {
    struct thread *thread; /* NULL if nothing has changed */
    struct handoff adopted;
    uint32_t first_charged;
};

/* Returns whether the calling thread is in a region that is to hold a team's work. */
bool team_prepare(struct team *team);

/* On each thread of the team, around its share. */
void team_join(const struct team *team, struct earlier_work *earlier);
void team_leave(struct earlier_work *earlier);

/* GNU's takes one argument, and LLVM's two. */
typedef intptr_t outlined_code(intptr_t first, intptr_t second);

enum outlined_kind { OUTLINED_TASK, OUTLINED_TEAM };

/* Returns what to run in place of `code`, with the same arguments, on any thread and at any time.
 * Outside regions that is `code` itself. */
outlined_code *team_wrap(outlined_code *code, enum outlined_kind kind);
