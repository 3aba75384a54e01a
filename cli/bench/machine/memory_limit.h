#pragma once

#include <stdint.h>

/* The bytes that a child of this process can still fill: the least of what the system has
 * available, what each of its control groups has left, and its resource limits. Reads /proc and
 * /sys below `root` ("" for this machine). Huge if nothing is known. */
uint64_t memory_limit(const char *root);
