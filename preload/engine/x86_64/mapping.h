/* Makes an engine: its memory, its tables and its stubs. */
#pragma once

#include "preload/engine/x86_64/engine.h"

/* It lasts as long as the process. NULL if it cannot be mapped. */
struct engine *engine_new(void);
