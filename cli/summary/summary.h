/* Prints a run's results on the console. */
#pragma once

#include "common/wire/message.h"

/* A line for each point, a table of the slowest regions with their limits, the first findings, what
 * their quality words mean, and the warnings. */
void summary_print(const struct run_report *report);

/* The data type of a point that has no verdict for want of a roof, or NULL. */
const char *summary_missing_roof(const struct run_report *report);

/* Says where the run was stored, or why it was not. Returns false after such a failure. */
bool summary_print_fate(const struct run_report *report);
