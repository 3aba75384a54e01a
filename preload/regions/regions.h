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

/* Regions that were begun inside this one stay open. */
int region_end_overlapping(const char *text, size_t length);

/* For a tool whose ends have no name. A name that is too long is cut short. */
int region_push(const char *text);
int region_pop(void);

struct region_summary {
    const char *text;
    size_t length;
    uint64_t calls, time_ns;
};

/* Fills in the calls of that name which have ended on this thread, and their time. */
void region_summarise(struct region_summary *summary);

/* Around a call such as MPI_Init. */
void regions_set_waiting(enum waiting waiting);

/* Before the code at `caller` unloads a library. MPI_Finalize calls the program back before it
 * unloads its plugins, each of which would empty the code cache. So the rest of it runs natively.
 */
void regions_note_unloading(const void *caller);

/* Around a call whose system calls the counting engine must see, even outside regions. */
void regions_set_watching(bool is_watching);
