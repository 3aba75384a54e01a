/* Signals that arrive in a region.
 *
 * The context that the kernel saved is rewritten into the one that the program would have had
 * natively, and the handler runs translated. Nothing of the interrupted fragment is needed after
 * that, so the handler may change the context, jump out or never return. */
#pragma once

#include "preload/engine/x86_64/entry.h"

/* In the dispatcher, for the program's rt_sigreturn. Returns only if the call can go ahead as is.
 */
void signals_return(struct engine *engine);

/* Makes the registers of a signal's context, which is in the cache, the program's own, and counts
 * the part of the fragment that has run. Returns the mode that the code was in. */
enum mode signals_recover_from_cache(struct engine *engine, greg_t *registers);

signal_entry signal_arrived;
