#include "common/paraver/legend.h"

#include "common/base/array.h"
#include <math.h>

void prv_legend_clear(struct prv_legend *legend)
{
    for (size_t i = 0; i < legend->count; i++)
        free(legend->entries[i].label);
    free(legend->entries);
    *legend = (struct prv_legend){ 0 };
}

static int compare_code_to_entry(const void *key, const void *element)
{
    const struct prv_legend_entry *entry = element;
    double code = *(const double *)key;

    if (code >= entry->first && code <= entry->last)
        return 0;
    /* NaN must equal nothing. */
    return isnan(code) ? 1 : COMPARE(code, entry->first);
}

const struct prv_legend_entry *prv_legend_find(const struct prv_legend *legend, double code)
{
    if (legend->count == 0)
        return NULL;
    return bsearch(&code, legend->entries, legend->count, sizeof(*legend->entries),
                   compare_code_to_entry);
}

char *prv_legend_path(const char *window_path)
{
    const char *suffix = strrchr(window_path, '.');

    if (!suffix || strcasecmp(suffix, ".csv") != 0)
        suffix = window_path + strlen(window_path);
    return text_format("%.*s.legend.csv", (int)(suffix - window_path), window_path);
}
