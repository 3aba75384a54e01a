#include "daemon/collector/symbols/call_names.h"

#include <search.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/points/code_points.h"

/* An address in the code, which many stacks can have. */
struct named_address {
    const char *name; /* the run's, so equal ones are one pointer */
    struct site site; /* its path is empty for a site that stands in for others */
    char *function, *line;
};

struct merged_call {
    uint32_t index, caller;
    struct named_address *address;
    enum call_kind kind;
    uint64_t samples;
};

struct merger {
    struct merged_call **calls;
    size_t call_count;
    struct named_address **addresses;
    size_t address_count;
    void *call_index, *address_index; /* tsearch trees, which own them */
    uint64_t samples;
};

static int compare_names(const void *left, const void *right)
{
    const struct named_address *a = left, *b = right;

    return COMPARE((uintptr_t)a->name, (uintptr_t)b->name);
}

static int compare_calls(const void *left, const void *right)
{
    const struct merged_call *a = left, *b = right;

    return a->caller != b->caller ? COMPARE(a->caller, b->caller)
                                  : compare_names(a->address, b->address);
}

/* Finds it in the tree, or enters a copy there and in the list. NULL when out of memory. */
static void *find_or_add(void **index, void ***list, size_t *count, const void *item, size_t size,
                         comparison_fn_t compare)
{
    void **found = tfind(item, index, compare);

    if (found)
        return *found;
    void *copy = malloc(size);
    if (!copy || array_make_room(list, *count, sizeof(void *)) ||
        !tsearch(memcpy(copy, item, size), index, compare)) {
        free(copy);
        return NULL;
    }
    (*list)[(*count)++] = copy;
    return copy;
}

/* NULL when out of memory. */
static struct merged_call *merge_call(struct merger *merger, const struct sampled_call *call,
                                      uint32_t caller)
{
    struct named_address address = { .name = call->site };

    if (!site_parse(call->site, &address.site))
        address.site = (struct site){ .path = "" };
    const struct merged_call wanted = {
        .index = (uint32_t)merger->call_count,
        .caller = caller,
        .address = find_or_add(&merger->address_index, (void ***)&merger->addresses,
                               &merger->address_count, &address, sizeof(address), compare_names),
        .kind = call->kind,
    };
    if (!wanted.address)
        return NULL;
    return find_or_add(&merger->call_index, (void ***)&merger->calls, &merger->call_count, &wanted,
                       sizeof(wanted), compare_calls);
}

static int merge_process(struct merger *merger, const struct run_process *process)
{
    uint32_t *indexes = calloc(process->call_count + 1, sizeof(*indexes));
    int result = indexes ? 0 : -ENOMEM;

    for (size_t i = 0; result == 0 && i < process->call_count; i++) {
        const struct sampled_call *call = &process->calls[i];
        const struct sampled_call *parent =
            call->parent < call->id ? run_process_call(process, call->parent) : NULL;
        struct merged_call *merged =
            merge_call(merger, call, parent ? indexes[parent - process->calls] : NO_CALLER);

        if (!merged) {
            result = -ENOMEM;
            break;
        }
        indexes[i] = merged->index;
        merged->samples += call->samples;
        merger->samples += call->samples;
    }
    free(indexes);
    return result;
}

static int compare_files(const void *left, const void *right)
{
    const struct site *a = &(*(struct named_address *const *)left)->site,
                      *b = &(*(struct named_address *const *)right)->site;
    int order = strcmp(a->path, b->path);

    return order ? order : COMPARE(a->build_id, b->build_id);
}

/* All of `addresses` are in one file. What it does not give up goes by its address. */
static void look_up_in_file(struct lookup_process *process, const struct place_finder *finder,
                            struct named_address **addresses, size_t count, struct lookup *lookups)
{
    const struct site *first = &addresses[0]->site;
    enum readable_parts readable = places_readable_parts(finder, first);
    struct lookup_file file = { .build_id = first->build_id };

    if (*first->path != '/' || readable == READS_NOTHING)
        return;
    text_copy(file.path, sizeof(file.path), first->path);
    for (size_t i = 0; i < count; i++)
        lookups[i] = (struct lookup){ LOOKUP_FUNCTION, addresses[i]->site.function,
                                      &addresses[i]->function };
    if (lookup_process_ask(process, &file, lookups, count) || readable == READS_NAMES)
        return;
    for (size_t i = 0; i < count; i++)
        lookups[i] = (struct lookup){ LOOKUP_LINE, addresses[i]->site.loop, &addresses[i]->line };
    lookup_process_ask(process, &file, lookups, count);
}

static int look_up(struct merger *merger, const struct place_finder *finder,
                   struct lookup_process *process)
{
    struct named_address **addresses = merger->addresses;
    struct lookup *lookups = calloc(merger->address_count, sizeof(*lookups));

    if (!lookups)
        return -ENOMEM;
    qsort(addresses, merger->address_count, sizeof(void *), compare_files);
    for (size_t first = 0, end = 0; first < merger->address_count; first = end) {
        while (end < merger->address_count &&
               compare_files(&addresses[first], &addresses[end]) == 0)
            end++;
        look_up_in_file(process, finder, addresses + first, end - first, lookups);
    }
    free(lookups);
    return 0;
}

static int add_to_graph(const struct merged_call *call, struct call_graph *graph)
{
    struct named_address *address = call->address;

    if (!address->function)
        address->function =
            *address->site.path ? places_name_by_address(&address->site) : strdup(address->name);
    if (!address->function)
        return -ENOMEM;
    places_tidy_name(address->function);
    return call_graph_add(graph, &(struct named_call){ call->caller, call->kind, call->samples,
                                                       address->site.loop, address->function,
                                                       (char *)address->site.path, address->line });
}

static void free_address(void *item)
{
    struct named_address *address = item;

    free(address->function);
    free(address->line);
    free(address);
}

/* A later pass that gives the times may be native, and the counts are the first one's. */
int name_calls(struct run *run, const struct place_finder *finder, struct lookup_process *process)
{
    struct merger merger = { 0 };
    int result = 0;

    for (size_t i = 0; result == 0 && i < run->process_count; i++) {
        if (run->processes[i]->info.pass == 0 && !run_omits(run, run->processes[i]))
            result = merge_process(&merger, run->processes[i]);
    }
    call_graph_clear(&run->call_graph);
    if (result == 0 && merger.samples >= CODE_SAMPLES_MIN) {
        result = look_up(&merger, finder, process);
        for (size_t i = 0; result == 0 && i < merger.call_count; i++)
            result = add_to_graph(merger.calls[i], &run->call_graph);
    }
    tdestroy(merger.call_index, free);
    tdestroy(merger.address_index, free_address);
    free(merger.calls);
    free(merger.addresses);
    return result;
}
