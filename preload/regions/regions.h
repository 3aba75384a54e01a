/* Begins and ends. They take any name and any order, report what is wrong, and return 0. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "preload/threads/thread.h"

/* As a length: the name is a C string. */
#define NAME_IS_TERMINATED SIZE_MAX

/* These go through the gate themselves. */
int region_begin(const char *text, size_t length);
int region_end(const char *text, size_t length);

/* Around a call such as MPI_Init. */
void regions_set_waiting(enum waiting waiting);

/* Around a call whose system calls the counting engine must see, even outside regions. */
void regions_set_watching(bool is_watching);
