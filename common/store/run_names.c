#include "common/store/run_names.h"

#include "common/base/array.h"
#include "common/base/text.h"

static int compare_newest_first(const void *left, const void *right)
{
    const struct stored_run *a = *(void *const *)left, *b = *(void *const *)right;
    int order = stored_run_compare_newest_first(a, b);

    return order ? order : strcmp(a->machine, b->machine);
}

int run_list_make(const struct catalog *catalog, struct run_list *list)
{
    *list = (struct run_list){ 0 };
    for (size_t i = 0; i < catalog->machine_count; i++) {
        const struct stored_runs *runs = &catalog->machines[i]->runs;

        for (size_t j = 0; j < runs->count; j++) {
            if (ARRAY_APPEND(list->items, list->count, runs->items[j]))
                return -ENOMEM;
        }
    }
    if (list->count)
        qsort(list->items, list->count, sizeof(void *), compare_newest_first);
    return 0;
}

/* The run that has `skipped` newer ones of the name, which is `length` bytes long. */
static const struct stored_run *find_by_name(const struct run_list *list, const char *name,
                                             size_t length, unsigned long skipped)
{
    bool is_any = length == strlen("last") && text_starts_with(name, "last");

    for (size_t i = 0; i < list->count; i++) {
        const char *other = list->items[i]->name;

        if ((is_any || (strncmp(other, name, length) == 0 && !other[length])) && skipped-- == 0)
            return list->items[i];
    }
    return NULL;
}

static const struct stored_run *find_earlier(const struct run_list *list, const char *name)
{
    const char *tilde = strrchr(name, '~');

    if (!tilde || !tilde[1] || tilde[1 + strspn(tilde + 1, "0123456789")])
        return NULL;
    return find_by_name(list, name, (size_t)(tilde - name), strtoul(tilde + 1, NULL, 10));
}

int run_list_find(const struct run_list *list, const char *name, const struct stored_run **found)
{
    *found = find_by_name(list, name, strlen(name), 0);
    if (!*found)
        *found = find_earlier(list, name);
    if (*found)
        return 0;
    for (size_t i = 0; *name && i < list->count; i++) {
        if (!text_starts_with(list->items[i]->id, name))
            continue;
        if (*found)
            return -ENOTUNIQ;
        *found = list->items[i];
    }
    return *found ? 0 : -ENOENT;
}
