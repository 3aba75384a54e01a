/* What hooks and the engine ask of the calling thread's times. Each is called through the gate or
 * from the engine's dispatcher, and does nothing on a thread that is not measured. */
#pragma once

#include "preload/threads/thread.h"

/* It holds until the next call. */
void own_thread_set_waiting(enum waiting waiting);

/* Returns 0, or -EBUSY if such optional checkpoints have taken too much of its time. */
int own_thread_checkpoint_if_affordable(void);

/* For the engine_listener. */
void own_thread_take_samples(void);
uint64_t own_thread_discount_stall(uint64_t duration_ns);
void own_thread_hurry_timer(void);
