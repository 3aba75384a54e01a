/* recipe_names: encodes each event of the recipe for the PMU that LIBPFM_FORCE_PMU names, and
 * prints those whose name is unknown or does not give the recipe's code. With --list, prints the
 * PMUs that have a recipe and that this libpfm4 knows. With --recipes, prints a PMU of each recipe
 * that has codes. */
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/counters/recipe.h"

static int check(const struct recipe *recipe)
{
    int wrong = 0;

    for (const struct recipe_event *event = recipe->events; event->name; event++) {
        struct perf_event_attr attributes = { 0 };
        pfm_perf_encode_arg_t encoding = { .attr = &attributes, .size = sizeof(encoding) };
        int result = pfm_get_os_event_encoding(event->name, PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);

        if (result == PFM_SUCCESS && attributes.config == event->code)
            continue;
        printf("%s: %s, 0x%llx\n", event->name, pfm_strerror(result),
               (unsigned long long)attributes.config);
        wrong = 1;
    }
    return wrong;
}

int main(int argc, char **argv)
{
    const char *forced = getenv("LIBPFM_FORCE_PMU");

    if (argc == 2 && strcmp(argv[1], "--recipes") == 0) {
        for (const struct recipe *recipe = NULL; (recipe = recipe_next(recipe));) {
            if (recipe->source == EVENTS_RAW)
                puts(recipe->pmus[0]);
        }
        return 0;
    }
    if (pfm_initialize() != PFM_SUCCESS)
        return 2;
    if (argc < 2 || strcmp(argv[1], "--list") != 0)
        return forced && recipe_for_pmu(forced) ? check(recipe_for_pmu(forced)) : 2;
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info = { .size = sizeof(info) };

        if (pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS && recipe_for_pmu(info.name))
            puts(info.name);
    }
    return 0;
}
