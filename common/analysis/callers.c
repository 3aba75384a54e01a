#include "common/analysis/callers.h"

#include "common/base/array.h"
#include "common/base/text.h"

/* Of the function's time. */
#define LINK_SHARE_MIN 0.02

enum { LINKS_MAX = 200 };

/* One way, as far as it has been followed. */
struct way {
    struct call_link link;
    double group_s; /* of all ways that have come to the same function */
};

struct search {
    const struct call_tree *tree;
    const char *function, *module;
    double least_s;
};

static int compare_functions(const struct way *a, const struct way *b)
{
    int order = strcmp(a->link.node->function, b->link.node->function);

    return order ? order : strcmp(a->link.node->path, b->link.node->path);
}

static int compare_ways(const void *left, const void *right)
{
    const struct way *a = left, *b = right;
    int order = COMPARE(b->group_s, a->group_s);

    if (order == 0)
        order = compare_functions(a, b);
    return order ? order : COMPARE(b->link.seconds, a->link.seconds);
}

static size_t group_length(const struct way *ways, size_t count)
{
    size_t length = 1;

    while (length < count && compare_functions(ways, &ways[length]) == 0)
        length++;
    return length;
}

/* Brings the ways of each function together, the longest first. Returns how many of them are in
 * groups that are worth a link. */
static size_t group_ways(const struct search *search, struct way *ways, size_t count)
{
    size_t notable = 0;

    if (count == 0)
        return 0;
    for (size_t i = 0; i < count; i++)
        ways[i].group_s = 0;
    qsort(ways, count, sizeof(*ways), compare_ways);
    for (size_t first = 0, length; first < count; first += length) {
        double seconds = 0;

        length = group_length(ways + first, count - first);
        for (size_t i = first; i < first + length; i++)
            seconds += ways[i].link.seconds;
        for (size_t i = first; i < first + length; i++)
            ways[i].group_s = seconds;
        notable += seconds >= search->least_s ? length : 0;
    }
    qsort(ways, count, sizeof(*ways), compare_ways);
    return notable;
}

static int add_link(const struct way *first, unsigned forks, struct call_links *links)
{
    const struct call_link link = { first->link.node, first->link.line, forks, first->group_s };

    return ARRAY_APPEND(links->items, links->count, link);
}

/* Moves each to its caller, and returns how many have one. The tree's root is no function. */
static size_t step_outwards(const struct call_tree *tree, struct way *ways, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        const struct call_link link = ways[i].link;

        if (link.node->parent != 0)
            ways[kept++].link = (struct call_link){ .node = &tree->nodes[link.node->parent],
                                                    .line = link.node->call_line,
                                                    .seconds = link.seconds };
    }
    return kept;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level adds a link, and those are bounded. */
static int add_callers(const struct search *search, struct way *ways, size_t count, unsigned forks,
                       struct call_links *links)
{
    size_t notable = group_ways(search, ways, count);
    int result = 0;

    if (notable > 0 && group_length(ways, notable) < notable)
        forks++;
    for (size_t first = 0, length; result == 0 && first < notable && links->count < LINKS_MAX;
         first += length) {
        length = group_length(ways + first, notable - first);
        result = add_link(ways + first, forks, links);
        if (result == 0)
            result = add_callers(search, ways + first,
                                 step_outwards(search->tree, ways + first, length), forks, links);
    }
    return result;
}

static int add_callees(const struct search *search, struct way *ways, size_t count,
                       struct call_links *links)
{
    size_t notable = group_ways(search, ways, count);

    for (size_t first = 0; first < notable; first += group_length(ways + first, notable - first)) {
        if (add_link(ways + first, 0, links))
            return -ENOMEM;
    }
    return 0;
}

static bool is_wanted(const struct search *search, const struct call_node *node)
{
    return (!search->function || strcmp(node->function, search->function) == 0) &&
           (!*search->module || strcmp(text_base_name(node->path), search->module) == 0);
}

/* A call from within itself is a part of the outer one. */
static bool is_inside_wanted(const struct search *search, const struct call_node *node)
{
    while (node->parent != 0) {
        node = &search->tree->nodes[node->parent];
        if (is_wanted(search, node))
            return true;
    }
    return false;
}

int callers_find(const struct call_tree *tree, const char *function, const char *module,
                 struct callers *callers)
{
    struct search search = { .tree = tree, .function = function, .module = module };
    struct way *entries = calloc(2 * tree->count, sizeof(*entries));
    size_t entry_count = 0, exit_count = 0;

    *callers = (struct callers){ 0 };
    if (!entries)
        return -ENOMEM;
    struct way *exits = entries + tree->count;
    for (const struct call_node *node = tree->nodes + 1; node < tree->nodes + tree->count; node++) {
        struct call_link link = { .node = node, .line = "", .seconds = node->inclusive.seconds };

        if (is_wanted(&search, node) && !is_inside_wanted(&search, node)) {
            entries[entry_count++].link = link;
            call_totals_add(&callers->inclusive, node->inclusive);
            callers->is_apportioned |= node->is_apportioned;
        } else if (!is_wanted(&search, node) && node->parent != 0 &&
                   is_wanted(&search, &tree->nodes[node->parent])) {
            link.line = node->call_line;
            exits[exit_count++].link = link;
        }
    }
    search.least_s = LINK_SHARE_MIN * callers->inclusive.seconds;
    int result = add_callers(&search, entries, entry_count, 0, &callers->above);
    if (result == 0)
        result = add_callees(&search, exits, exit_count, &callers->below);
    free(entries);
    return result;
}

void callers_clear(struct callers *callers)
{
    free(callers->above.items);
    free(callers->below.items);
    *callers = (struct callers){ 0 };
}
