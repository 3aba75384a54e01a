/* What the user asked of the counters. It reaches the runtime through the environment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct counter_request {
    uint32_t isas;       /* a bit for each enum isa; none: any */
    uint32_t data_types; /* the bit of one enum data_type, or none */
    uint32_t metrics;    /* a bit for each enum metric */
    bool merge_runs;     /* the events may take several passes */
    bool ignores_regions;
    bool keeps_regions_to_thread; /* they do not hold the work that they hand to others */
    /* As under `auto`: the ISAs and the type say what the counters cannot, and leave no event out.
     */
    bool keeps_all_kinds;
};

/* Returns 0 or -errno. */
int counter_request_export(const struct counter_request *request);
struct counter_request counter_request_import(void);
