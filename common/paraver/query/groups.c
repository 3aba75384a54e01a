#include "common/paraver/query/groups.h"

#include <errno.h>
#include <stdlib.h>

#include "common/paraver/query/selection.h"

static void add_burst(struct prv_group *group, const struct prv_burst *burst)
{
    group->bursts++;
    group->ns += prv_burst_ns(burst);
    group->flops += burst->flops;
    group->bytes += burst->bytes;
}

int prv_index_groups(const struct prv_index *index, const struct prv_filter *filter,
                     const struct prv_roofline *roofline, struct prv_groups *groups)
{
    const struct prv_legend *legend =
        index->window && index->window->has_codes ? &index->window->legend : NULL;
    struct prv_selection selection = prv_selection_of(index, filter);

    *groups = (struct prv_groups){ .label_count = legend ? legend->count : 0 };
    groups->by_label = calloc(groups->label_count + 1, sizeof(*groups->by_label));
    if (!groups->by_label)
        return -ENOMEM;
    for (size_t i = 0; legend && i < legend->count; i++)
        groups->by_label[i].label = legend->entries[i].label;
    for (size_t i = 0; i < PRV_ABOVE_L1; i++)
        groups->by_roof[i].label = prv_roof_legend.entries[i].label;
    for (size_t t = selection.first_thread; t < selection.end_thread; t++) {
        const struct prv_thread *thread = &index->trace->threads[t];
        struct prv_id_range range = prv_selection_range(&selection, thread);

        for (uint32_t id = range.first; id < range.end; id++) {
            const struct prv_burst *burst = &thread->bursts[id - thread->first_burst];

            if (!prv_selection_keeps(&selection, thread, id))
                continue;
            add_burst(&groups->all, burst);
            if (roofline)
                add_burst(&groups->by_roof[prv_roof_code(roofline, burst) - 1], burst);
            if (legend)
                add_burst(&groups->by_label[prv_legend_find(legend, index->window->values[id]) -
                                            legend->entries],
                          burst);
        }
    }
    return 0;
}
