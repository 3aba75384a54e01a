/* The forms that the process has met. A form follows from an instruction's first bytes, but for the
 * length and the registers of its address. So the decoder sees each form once in a process. Nothing
 * here locks or calls malloc, and no byte at or past a `limit` is read. */
#pragma once

#include "preload/engine/x86_64/form.h"

/* Loads the decoder, once for each process. Returns 0, or -errno if that cannot be used. */
int forms_start(void);

void forms_read(uintptr_t pc, uintptr_t limit, struct form *form);

/* Returns false if no such instruction has been kept. It needs little stack, as in a signal
 * handler. */
bool forms_read_kept(uintptr_t pc, uintptr_t limit, struct form *form);

/* The first address from `pc` on whose instruction may branch, pad or pause, or is not kept. */
uintptr_t forms_skip_ordinary(uintptr_t pc, uintptr_t limit);
