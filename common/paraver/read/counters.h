/* The counters that give FLOPs and bytes in a trace, and which of them to use when several count
 * the same thing. A set of counters has a bit for each index. */
#pragma once

#include "common/measurement/derive.h"
#include "common/paraver/trace.h"

enum { PRV_COUNTER_COUNT = 33, PRV_NO_COUNTER = -1 };

const char *prv_counter_name(int counter);

/* The type that Extrae gives it, or 0 if that is not known. */
uint32_t prv_counter_usual_type(int counter);

/* Ignores case, a PMU prefix and privilege modifiers. */
int prv_counter_find(const char *name, size_t length);

uint64_t prv_memory_counters(void);

/* How to make a burst's numbers from the counters that were active in it. */
struct prv_formula {
    uint64_t active, used;
    struct event_set set;
    uint8_t counters[EVENT_MAX]; /* of each event */
    int loads, stores, accesses; /* counters, or PRV_NO_COUNTER */
    uint32_t flop_kinds;         /* differs between formulas that count different FLOPs */
    bool lacks_loads_or_stores;
    bool lacks_widths; /* the trace counts them, but not here */
};

/* The width of an access where no counter gives it. */
uint32_t prv_assumed_access_bits(const struct counter_request *declared);

/* `in_trace` has every counter that the .pcf names. */
void prv_formula_make(struct prv_formula *formula, uint64_t active, uint64_t in_trace,
                      uint32_t assumed_access_bits);

/* Sets all of the burst but its times, and adds its FLOPs to the trace's sums by precision. */
void prv_formula_apply(const struct prv_formula *formula, const uint64_t counts[PRV_COUNTER_COUNT],
                       struct prv_burst *burst, struct prv_trace *trace);
