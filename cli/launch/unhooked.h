/* Explains why a command's regions did not reach the runtime. */
#pragma once

#include <time.h>

#include "common/run/outcome.h"

/* When PAPI's own high-level code last wrote its output folder; zero if it never has. */
struct timespec stock_papi_output_time(void);

/* Adds a warning if that code has written since `before`, as it only does when it runs unhooked. */
void warn_of_stock_papi_output(struct timespec before, struct warnings *warnings);

/* The first statically linked program that the command names, for the caller to free; or NULL. */
char *find_static_program(char *const *command);

/* For a run without regions: warns if the command names a program that has libpapi linked in. */
void explain_static_papi(char *const *command);

/* Logs the likeliest reason why nothing was measured, and the remedy. */
void explain_missing_results(char *const *command);
