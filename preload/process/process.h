/* The runtime's life in one process. Unless a function says otherwise, it goes through the gate
 * itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the library's constructor does. Another's may come first and start threads or programs, so
 * the hooks for that call this too. */
void process_load(void);

/* In the gate, for a region: starts measuring if the process is part of a run and has not started
 * yet. Returns 0, or -ENODEV if it is not measured. */
int process_start(void);

/* In the child of any kind of fork. */
void process_note_fork(void);

/* Around an exec. */
void process_before_exec(void);
void process_after_failed_exec(void);

/* Brings the ledger up to date, and gives the sender a bounded time to deliver it. */
void process_finish(void);

/* The program is about to install a seccomp filter, under which any system call of ours could kill
 * it. From here on the runtime makes as few as it can; in strict mode, which also takes the clock
 * away, it stops. */
void process_enter_sandbox(bool is_strict);

/* These need no gate. */

/* False in a vfork child, which shares the runtime's memory but not its process. */
bool process_is_measured(void);

void process_set_rank(int32_t rank);

/* It is about to start another process or program. */
void process_note_child(void);
