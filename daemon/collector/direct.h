/* A private collector that talks to its launcher alone, over stdin and stdout. Without ZeroMQ it
 * needs no thread and few descriptors, so it works under the tightest limits. */
#pragma once

#include <stddef.h>

/* Answers until stdin ends. A run that is still open then stays in its journal, for the next
 * collector to go on with. */
void direct_serve(const char *results_dir, size_t bytes_max);
