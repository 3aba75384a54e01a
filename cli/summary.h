/* Prints a run's results on the console. */
#pragma once

#include "common/wire/message.h"

/* A line for each point, a table of the slowest regions, and what their quality words mean. */
void summary_print(const struct run_report *report);
