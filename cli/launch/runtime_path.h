/* The name by which the loader is to find the runtime. */
#pragma once

/* A path that LD_PRELOAD can hold, for the caller to free; NULL after logging. `workspace` is the
 * run's temporary folder, or NULL. */
char *runtime_path_for_loader(const char *workspace);
