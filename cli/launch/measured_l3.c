#include "cli/launch/measured_l3.h"

#include <stdlib.h>

#include "common/files/folder.h"
#include "common/machine/name.h"
#include "common/roofs/rates.h"
#include "common/store/catalog.h"

static double stored_l3_bytes(const char *results_dir, const char *machine_name)
{
    struct catalog catalog;
    struct roofs roofs = { 0 };
    double bytes = 0;

    catalog_init(&catalog, results_dir);
    catalog.only_machine = machine_name;
    catalog.skips_runs = true;
    const struct stored_machine *machine =
        catalog_refresh(&catalog) == 0 ? catalog_find(&catalog, machine_name) : NULL;
    if (machine && stored_benchmarks_roofs(&machine->benchmarks, NULL, &roofs) == 0 &&
        machine_rate_is_sound(&roofs_rates(&roofs)->capacity[LEVEL_L3]))
        bytes = roofs_rates(&roofs)->capacity[LEVEL_L3].value;
    roofs_free(&roofs);
    catalog_clear(&catalog);
    return bytes;
}

double measured_l3_bytes(const struct profile_plan *plan)
{
    char *usual_dir = results_default_root();
    const char *results_dir = plan->output_dir ? plan->output_dir : usual_dir;
    struct machine machine;
    struct machine_name own;

    machine_detect("", &machine);
    machine_name_derive(&machine, &own);
    double bytes =
        results_dir
            ? stored_l3_bytes(results_dir, plan->machine_name ? plan->machine_name : own.folder)
            : 0;
    free(usual_dir);
    return bytes;
}
