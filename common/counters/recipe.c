#include "common/counters/recipe.h"

#include "common/base/array.h"

const struct recipe *recipe_next(const struct recipe *previous)
{
    static const struct recipe *const tables[] = { intel_recipes, amd_recipes, arm_recipes,
                                                   generic_recipes };
    bool is_next = !previous;

    for (size_t i = 0; i < ARRAY_LENGTH(tables); i++) {
        for (const struct recipe *recipe = tables[i]; recipe->family; recipe++) {
            if (is_next)
                return recipe;
            is_next = recipe == previous;
        }
    }
    return NULL;
}

const struct recipe *recipe_for_pmu(const char *name)
{
    for (const struct recipe *recipe = NULL; (recipe = recipe_next(recipe));) {
        for (const char *const *pmu = recipe->pmus; *pmu; pmu++) {
            if (strcmp(*pmu, name) == 0)
                return recipe;
        }
    }
    return NULL;
}

const struct recipe *recipe_for_cpu(const struct machine *machine)
{
    for (const struct recipe *recipe = NULL; (recipe = recipe_next(recipe));) {
        for (const struct cpu_range *cpus = recipe->cpus; cpus && cpus->vendor; cpus++) {
            if (strcmp(cpus->vendor, machine->vendor) == 0 && cpus->family == machine->cpu_family &&
                cpus->first_model <= machine->cpu_model && machine->cpu_model <= cpus->last_model)
                return recipe;
        }
    }
    return NULL;
}

const struct recipe *recipe_choose(const struct machine *machine, const char *libpfm_name)
{
    const struct recipe *recipe = recipe_for_cpu(machine);

    return recipe ? recipe : recipe_for_pmu(libpfm_name);
}
