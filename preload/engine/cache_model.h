/* A model of this machine's data caches: least recently used lines go first, and nothing is
 * prefetched.
 *
 * To be quick, it follows one line in sixteen through caches of a sixteenth of the size. A hash
 * picks the lines and their sets, so no stride can dodge it, and it has no conflict misses. Each
 * thread has its own L1 and L2. An L3 is shared by all processes of the run that use its CPUs. */
#pragma once

#include "common/measurement/measurement.h"
#include "common/measurement/metrics.h"
#include "preload/observer/lines.h"

enum { PRIVATE_TAGS_MAX = 1 << 14 }; /* of a cache of 16 MB */

/* Once per process. Without the sizes of L1 and L2, nothing is simulated. */
void simulation_start(const char *shared_folder);
bool simulation_is_on(void);

/* Adds an event for the misses of each level, if it is on. */
void simulation_describe_events(struct event_set *set);

/* Streaming stores are not logged: all their lines miss every level. `of_site` may be NULL. */
void simulation_add_streamed(uint64_t bytes, struct reading *of_thread, struct reading *of_site);

/* Zeroed when empty. */
struct thread_caches {
    uint32_t tags[2][PRIVATE_TAGS_MAX];
    uint32_t *shared_tags;
};

/* Connects them to the L3 of the CPU that the thread is on. */
void thread_caches_locate(struct thread_caches *caches);

/* Returns how many levels a followed line missed. Neither allocates nor locks. */
unsigned thread_caches_access(struct thread_caches *caches, uint32_t hash);
