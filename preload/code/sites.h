/* Which function and loop an instruction belongs to. A function is read once for each process. */
#pragma once

#include "common/measurement/site.h"
#include "preload/code/reader.h"

/* Addresses of the process that all belong to one site. */
struct site_range {
    uintptr_t start, end;
    struct site site; /* its path is NULL for the waiting site, and else lasts */
    bool is_waiting;  /* in MPI, OpenMP or a spin loop */
    uintptr_t bias;   /* added to an address of the site's file, gives the process's */
};

/* Whether the instruction at `pc` is the branch that repeats or leaves the site's loop. */
static inline bool site_range_repeats_at(const struct site_range *range, uintptr_t pc)
{
    return range->site.loop && pc == range->bias + range->site.loop;
}

/* Before the first of the calls below, if at all. `reader` must last. */
void sites_use_reader(const struct code_reader *reader);

/* The one site of all MPI and OpenMP libraries, for the whole of a module. */
struct site_range sites_waiting_in(const struct module *module);

/* For code in such a library that the program has just come to: the site of the function if `pc` is
 * its start, and else the one above. */
struct site sites_waiting_call(const struct module *module, uintptr_t pc);

/* `pc` lies in `module`, which stays mapped meanwhile. It takes a lock, and never calls malloc. */
struct site_range sites_find(const struct module *module, uintptr_t pc);

/* For a sample of code that ran natively, and may since have gone. Returns 0, or -errno if it
 * has no site. */
int sites_find_sampled(uintptr_t pc, struct site_range *range);

void sites_forget_parent(void);
