/* What a thread does when its CPU timer signals: takes a sample if need be, and makes a checkpoint
 * when one is due. That is how the ledger stays fresh with no thread of ours in the process. */
#pragma once

/* Returns 0, or -errno if the timers' signal cannot be had. */
int timer_claim_signal(void);
