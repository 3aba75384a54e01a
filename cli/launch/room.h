/* How much room the user's resource limits leave for carm beside the command. */
#pragma once

#include "cli/launch/profiler.h"
#include "common/base/limits.h"

struct room {
    struct saved_limits users_limits;
    /* The limit under which nothing of carm's but its one thread is to run beside the command; NULL
     * if there is plenty of room. */
    const char *shortage;
    bool is_none; /* that limit has no room for carm and a child of it */
};

/* Raises carm's own soft limits, and sees what is left. Call it before any thread starts. */
void room_make(struct room *room);

/* Says what carm took from a command that may have failed for lack of processes. */
void room_explain_failure(const struct room *room, int exit_status);

/* Sets up a run in which carm turns into the command, which then spools its totals. Logs a failure.
 */
int room_prepare_in_place(const struct room *room, const struct profile_plan *plan,
                          const struct run_request *request);

/* Turns carm into the command. If that fails, it logs and returns the -errno of exec. */
int room_exec_in_place(const struct room *room, char *const *command);
