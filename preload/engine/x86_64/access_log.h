/* The addresses that a thread has accessed since its caches were last simulated. Only that thread
 * uses its log.
 *
 * An entry is an address with a site in its top 16 bits. The log ends at a multiple of 16 MB,
 * so the third byte of the cursor becomes zero when it is full, which code can test without flags.
 */
#pragma once

#include "preload/engine/x86_64/engine.h"

enum { LOG_SITE_OFFSET = 6 }; /* in an entry */

/* Gives a new engine its log, if the simulation is on. Returns 0 or -ENOMEM. */
int access_log_open(struct engine *engine);

static inline const uint8_t *access_log_room_byte(const struct engine *engine)
{
    return (const uint8_t *)&engine->log_cursor + 2;
}

static inline bool access_log_is_full(const struct engine *engine)
{
    return *access_log_room_byte(engine) == 0;
}

/* These two need the lock of the engine's rows. */

/* Empties it, and adds the misses to the engine's totals and to the rows of their sites. */
void access_log_simulate(struct engine *engine);

/* In the dispatcher, with the target at a string instruction. */
void access_log_simulate_repeat(struct engine *engine, const struct state_map *request);
