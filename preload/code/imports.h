/* What the loaded objects import from the runtime. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Region hooks lie together, so that the counting engine can leave calls to them uncounted. */
#define REGION_HOOK_SECTION __attribute__((section("carm_region_hooks")))

bool imports_is_region_hook(uintptr_t address);

/* Whether a symbol belongs to one of the families of markers. */
bool imports_may_be_region_hook(const char *name);

/* Scans the loaded objects, and binds their references to region hooks. The loader would otherwise
 * do its work for the first end inside the region. */
void imports_bind_region_hooks(void);

/* Whether that scan found such a reference. */
bool imports_use_region_hooks(void);

/* The hook that a slot found by that scan is bound to; 0 for any other address. Takes no lock. */
uintptr_t imports_hook_in_slot(uintptr_t slot);

/* Whether that scan found a call to PAPI_start, after which PAPI is the program's alone. */
bool imports_use_papi_counters(void);

/* After that scan: whether the executable imports a symbol that starts with one of the
 * NULL-terminated prefixes. */
bool imports_of_program_include(const char *const *prefixes);
