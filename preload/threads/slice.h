/* Measures only a stretch of a run's time. A slice's counters stand in front of a source's: outside
 * the slice their clock and their counts stand still, and the source is told not to count.
 *
 * Nothing can interrupt a thread that sleeps without its noticing. So each thread enters and leaves
 * the slice by itself, at its next region boundary or the next signal of its timer. */
#pragma once

#include <ucontext.h>

#include "preload/threads/thread.h"

/* Once per process: returns the counting to use in place of the source's. */
const struct thread_counting *slice_counting(const struct thread_counting *source);

/* For the timer's signal: whether the thread is late to enter or leave a slice; and, with its lock,
 * the call that has it do so. */
bool slice_is_due(const struct thread *thread);
void slice_note_timer(struct thread *thread, const ucontext_t *context);
