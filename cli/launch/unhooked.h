/* Explains why a command's regions did not reach the runtime. */
#pragma once

#include <time.h>

#include "common/run/outcome.h"

/* When PAPI's own high-level code last wrote its output folder; zero if it never has. */
struct timespec stock_papi_output_time(void);

/* Adds a warning if that code has written since `before`, as it only does when it runs unhooked. */
void warn_of_stock_papi_output(struct timespec before, struct warnings *warnings);

/* Logs the likeliest reason why no region was seen, and the remedy. `any_process_reported` tells
 * whether some process of the command had region calls in it. */
void explain_missing_regions(char *const *command, bool any_process_reported);
