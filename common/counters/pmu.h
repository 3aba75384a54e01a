/* The performance monitoring unit of this machine's cores. */
#pragma once

#include "common/counters/group.h"
#include "common/counters/recipe.h"

struct pmu {
    const struct recipe *recipe; /* NULL if there is none for the CPU */
    char name[32];               /* libpfm4's, or else the recipe's first; may be empty */
    bool is_known_to_libpfm;     /* and so to PAPI */
    uint32_t raw_type;           /* attr.type for the recipe's codes */
    char performance_cpus[128];  /* on a hybrid CPU, the list of those that have the events */
};

/* Returns 0 if this user can open a hardware counter, or -errno. It loads no library. */
int pmu_try_access(void);

/* Words the error from pmu_try_access as "cause; remedy". */
void pmu_explain_access(int error, char *text, size_t size);

/* Whether CARM_PMU asks for the recipe that needs no PMU. */
bool pmu_is_bypassed(void);

/* Loads libpfm4 if it is installed. CARM_PMU overrides the choice of recipe. */
void pmu_detect(struct pmu *pmu);

/* By libpfm4 where it knows the event, else by the recipe's code. */
struct counter_code pmu_encode(const struct pmu *pmu, const struct recipe_event *event);

/* Whether the calling thread may run on a core that lacks the events. */
bool pmu_may_miss_cores(const struct pmu *pmu);

/* Of the calling thread; 0 without SVE. */
uint32_t sve_vector_bits(void);

/* The number in a file below /proc/sys/kernel. Returns 0 or -errno. */
int kernel_setting_read(const char *name, long *value);
