#include "daemon/collector/nodes.h"

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/machine/name.h"

enum { KINDS_MAX = 1024 };

/* Firmware keeps a little more memory on one node than on the next. */
#define SAME_MEMORY_SHARE 0.02

static bool are_alike(const struct machine *a, const struct machine *b, double memory_share)
{
    if (strcmp(a->model_name, b->model_name) != 0 || strcmp(a->arch, b->arch) != 0 ||
        strcmp(a->vendor, b->vendor) != 0 || a->level_count != b->level_count)
        return false;
    for (size_t i = 0; i < a->level_count; i++) {
        const struct memory_level *p = &a->levels[i], *q = &b->levels[i];
        double slack = i + 1 == a->level_count ? memory_share * (double)p->size_bytes : 0;

        if (p->instances != q->instances || p->sharing_threads != q->sharing_threads ||
            (double)p->size_bytes > (double)q->size_bytes + slack ||
            (double)q->size_bytes > (double)p->size_bytes + slack)
            return false;
    }
    return true;
}

void nodes_note(struct nodes *nodes, struct run_process *process, const struct machine *machine)
{
    size_t index = 0;

    while (index < nodes->count && !are_alike(&nodes->machines[index], machine, 0))
        index++;
    if (index < nodes->count ||
        (index < KINDS_MAX && ARRAY_APPEND(nodes->machines, nodes->count, *machine) == 0))
        process->machine = (uint32_t)index + 1;
}

static bool is_in_points(const struct run *run, const struct run_process *process)
{
    return process->machine && !process->is_launcher &&
           (run->has_regions ? process->has_regions : process->row_count > 0);
}

static void warn_of_unlike(const struct nodes *nodes, const struct run_process *chosen,
                           const struct run_process *other, struct warnings *warnings)
{
    struct machine_name names[2];

    machine_name_derive(&nodes->machines[chosen->machine - 1], &names[0]);
    machine_name_derive(&nodes->machines[other->machine - 1], &names[1]);
    warnings_add(warnings,
                 text_format("the nodes are not alike: %s is a %s, and %s is a %s. All points are "
                             "stored and judged as the first one's; profile each kind of node on "
                             "its own",
                             chosen->info.host, names[0].folder, other->info.host,
                             names[1].folder));
}

const struct machine *nodes_choose(const struct nodes *nodes, const struct run *run,
                                   struct warnings *warnings)
{
    const struct run_process *chosen = NULL;

    /* As unsigned, an unknown rank comes last. */
    for (size_t i = 0; i < run->process_count; i++) {
        const struct run_process *process = run->processes[i];

        if (is_in_points(run, process) &&
            (!chosen || (uint32_t)process->info.rank < (uint32_t)chosen->info.rank))
            chosen = process;
    }
    if (!chosen)
        return NULL;
    const struct machine *machine = &nodes->machines[chosen->machine - 1];
    for (size_t i = 0; warnings && i < run->process_count; i++) {
        const struct run_process *other = run->processes[i];

        /* A script's own commands on the login node say nothing of the ranks' nodes. */
        if (is_in_points(run, other) && (other->info.rank >= 0) == (chosen->info.rank >= 0) &&
            !are_alike(machine, &nodes->machines[other->machine - 1], SAME_MEMORY_SHARE)) {
            warn_of_unlike(nodes, chosen, other, warnings);
            break;
        }
    }
    return machine;
}
