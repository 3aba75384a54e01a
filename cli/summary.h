/* Prints a run's results on the console. */
#pragma once

#include "common/wire/message.h"

/* A line for each point, a table of the slowest regions with their limits, and what their quality
 * words mean. */
void summary_print(const struct run_report *report);

/* The data type of a point that has no verdict for want of a roof, or NULL. */
const char *summary_missing_roof(const struct run_report *report);
