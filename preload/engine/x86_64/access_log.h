/* The addresses that a thread has accessed since its caches were last simulated. Only that thread
 * uses its log.
 *
 * An entry is an address with a site in its top 16 bits. The log ends at a multiple of 16 MB,
 * so the third byte of the cursor becomes zero when it is full, which code can test without flags.
 */
#pragma once

#include "preload/engine/x86_64/engine.h"

enum { LOG_SITE_OFFSET = 6 }; /* in an entry */

/* Reserves `size` bytes, such that a log inside them can end at `end_offset`. NULL on failure. */
void *log_reserve(size_t size, size_t end_offset);

static inline const uint8_t *log_room_byte(uint64_t *const *cursor)
{
    return (const uint8_t *)cursor + 2;
}

/* Gives a new engine its log, if the simulation is on. Returns 0 or -ENOMEM. */
int access_log_open(struct engine *engine);

static inline bool access_log_is_full(const struct engine *engine)
{
    return *log_room_byte(&engine->log_cursor) == 0;
}

/* In the dispatcher, with the target at a string instruction. A search or comparison may stop
 * anywhere, so only copies and fills have a size. */
struct string_access string_access_at(const struct engine *engine, const struct state_map *request);

/* The rest needs the lock of the engine's rows. */

/* Empties it, and adds the misses to the engine's totals and to the rows of their sites. */
void access_log_simulate(struct engine *engine);

/* These two simulate accesses that are not in the log, after those that are. */
void access_log_simulate_string(struct engine *engine, const struct string_access *string);
void access_log_simulate_window(struct engine *engine, const struct observed_code *code,
                                const uint64_t *words, size_t count);
