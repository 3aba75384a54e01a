/* The processes that a job has started, in whatever group or session they are by now. Not
 * thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct descendant {
    pid_t pid, parent, session;
    unsigned long long start_time; /* tells it from a later process with its number */
    bool is_helper;                /* one of carm's own, which bring the results home */
};

/* A zeroed one is empty. */
struct descendants {
    struct descendant *items;
    size_t count;
};

/* Lists the living processes below `leader`, in its session, or below one that was listed before.
 * So a process stays known once its parent has gone. Without memory it finds fewer. */
void descendants_update(struct descendants *descendants, pid_t leader);

enum sparing { SPARE_NONE, SPARE_HELPERS };

void descendants_signal(const struct descendants *descendants, int signal_number,
                        enum sparing sparing);

void descendants_clear(struct descendants *descendants);
