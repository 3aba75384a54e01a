/* Which function and loop an instruction belongs to. A function is read once for each process. */
#pragma once

#include "common/model/site.h"
#include "preload/dbi/modules.h"

/* Addresses of the process that all belong to one site. */
struct site_range {
    uintptr_t start, end;
    struct site site; /* its path is NULL for the waiting site, and else lasts */
};

/* `pc` lies in `module`, which stays mapped meanwhile. It takes a lock, and never calls malloc. */
struct site_range sites_find(const struct module *module, uintptr_t pc);

void sites_forget_parent(void);
