/* Runs the known kernels through a backend, as `carm profile` would, and prints its errors. */
#pragma once

#include <stdbool.h>

enum accuracy { ACCURACY_GOOD, ACCURACY_POOR, ACCURACY_UNKNOWN };

/* The worse of those that are known. */
enum accuracy accuracy_worse(enum accuracy a, enum accuracy b);

void accuracy_print_heading(void);

/* `declares` gives each kernel's own --isa and --data-type. ACCURACY_UNKNOWN, after logging why, if
 * the backend cannot run. */
enum accuracy accuracy_check(const char *backend, bool declares);
