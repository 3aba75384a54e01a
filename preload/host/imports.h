/* What the loaded objects import from the runtime. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns whether any object refers to a region hook. Binds those references now, as the loader
 * would otherwise do its work for the first end inside the region. */
bool imports_bind_region_hooks(void);

/* The hook that a slot found by that scan is bound to; 0 for any other address. Takes no lock. */
uintptr_t imports_hook_in_slot(uintptr_t slot);

/* Whether that scan found a call to PAPI_start, after which PAPI is the program's alone. */
bool imports_use_papi_counters(void);
