/* The row of a thread that is counted from its start to its end. It needs the thread's lock. */
#pragma once

#include "preload/threads/thread.h"

/* `start` is the thread's first reading. */
void whole_row_begin(struct thread *thread, struct ledger_row *row, const struct reading *start);

/* The row of a thread that has gone keeps its times, and gets only the last counts. */
void whole_row_update(struct thread *thread, uint64_t now_ns, const struct reading *latest,
                      bool is_alive);

void whole_row_end(struct thread *thread);

void whole_rows_forget_parent(void);
