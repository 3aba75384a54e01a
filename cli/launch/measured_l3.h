#pragma once

#include "cli/launch/profiler.h"

/* The bytes that the benchmark found L3 to hold on the plan's machine; 0 if that is not known. */
double measured_l3_bytes(const struct profile_plan *plan);
