#include "common/points/call_tree.h"

#include <search.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/points/call_paths.h"
#include "common/points/code_points.h"
#include "common/points/names.h"

#define WAITING_FUNCTION "(MPI and OpenMP libraries)"

/* A node while the tree grows. */
struct draft {
    struct call_node node;
    uint32_t index, depth;
    double samples;   /* that ended in it */
    double line_lead; /* of its call line, over all others */
    bool is_waiting;
    struct call_totals apportioned; /* the part of its inclusive totals that is an estimate */
};

struct builder {
    struct draft **drafts;
    size_t count;
    void *index; /* a tsearch tree, which owns them */
    const struct points *points;
};

static int compare_drafts(const void *left, const void *right)
{
    const struct call_node *a = left, *b = right;
    int order = COMPARE(a->parent, b->parent);

    if (order == 0)
        order = strcmp(a->function, b->function);
    return order ? order : strcmp(a->path, b->path);
}

/* `parent` is NULL for the root. NULL when out of memory. */
static struct draft *child_of(struct builder *builder, const struct draft *parent,
                              const char *function, const char *path)
{
    const struct draft wanted = {
        .node = { .function = function,
                  .path = path,
                  .call_line = "",
                  .parent = parent ? parent->index : NO_NODE,
                  .first_child = NO_NODE,
                  .next_sibling = NO_NODE },
        .index = (uint32_t)builder->count,
        .depth = parent ? parent->depth + 1 : 0,
    };
    struct draft **found = tfind(&wanted, &builder->index, compare_drafts);

    if (found)
        return *found;
    struct draft *draft = malloc(sizeof(*draft));
    if (draft)
        *draft = wanted;
    if (!draft || array_make_room(&builder->drafts, builder->count, sizeof(void *)) ||
        !tsearch(draft, &builder->index, compare_drafts)) {
        free(draft);
        return NULL;
    }
    builder->drafts[builder->count++] = draft;
    return draft;
}

/* The line that has most of the samples ends up in the lead. */
static void vote_for_line(struct draft *draft, const char *line, double samples)
{
    draft->line_lead += strcmp(draft->node.call_line, line) == 0 ? samples : -samples;
    if (draft->line_lead < 0) {
        draft->node.call_line = line;
        draft->line_lead = -draft->line_lead;
    }
}

static bool is_unnamed(const char *function)
{
    return strstr(function, "+0x") != NULL;
}

static int add_path(const struct call_step *steps, size_t count, double samples, void *context)
{
    struct builder *builder = context;
    struct draft *draft = builder->drafts[0];

    for (const struct call_step *step = steps; step < steps + count; step++) {
        if (strcmp(draft->node.function, step->call->function) == 0)
            continue;
        if (step->call->kind == CALL_IN_WAITING && is_unnamed(step->call->function))
            draft = child_of(builder, draft, WAITING_FUNCTION, "");
        else
            draft = child_of(builder, draft, step->call->function, step->call->path);
        if (!draft)
            return -ENOMEM;
        vote_for_line(draft, step->call_line, samples);
        draft->is_waiting = step->call->kind == CALL_IN_WAITING;
    }
    draft->samples += samples;
    return 0;
}

static const char *function_of_point(const struct point *point)
{
    return point->place.function ? point->place.function : point->name;
}

/* The number of points if there is none. */
static size_t find_point(const struct points *points, const char *function, const char *path)
{
    size_t index = 0;

    for (; index < points->count; index++) {
        const struct point *point = &points->items[index];
        const char *module = point->place.module ?: "";

        if (strcmp(function_of_point(point), function) == 0 &&
            (!*module || strcmp(module, text_base_name(path)) == 0))
            break;
    }
    return index;
}

static size_t point_for(const struct points *points, const struct draft *draft)
{
    size_t index = find_point(points, draft->node.function, draft->node.path);

    if (index == points->count && draft->is_waiting)
        index = find_point(points, WAITING_FUNCTION, "");
    return index < points->count ? index : find_point(points, REMAINDER_NAME, "");
}

/* Where one point was sampled. */
struct spread {
    double samples;
    const struct draft *common; /* the innermost node that holds all of them */
};

static const struct draft *common_caller(const struct builder *builder, const struct draft *a,
                                         const struct draft *b)
{
    while (a != b) {
        if (a->depth > b->depth)
            a = builder->drafts[a->node.parent];
        else
            b = builder->drafts[b->node.parent];
    }
    return a;
}

/* A remainder that lacks rates lasts for whatever the other points leave of the run. That can be a
 * wait for a thread whose CPU time those points have already. */
struct call_totals call_totals_of(const struct point *point, double share)
{
    double seconds = point->cpu_s > 0 || point->lacks_rates ? point->cpu_s : point->runtime_s;

    return (struct call_totals){ share * seconds, share * point->flops, share * point->bytes };
}

void call_totals_add(struct call_totals *sum, struct call_totals part)
{
    sum->seconds += part.seconds;
    sum->flops += part.flops;
    sum->bytes += part.bytes;
}

static void give_shares(struct builder *builder, struct spread *spreads)
{
    const struct points *points = builder->points;

    for (size_t i = 0; i < builder->count; i++) {
        struct draft *draft = builder->drafts[i];

        draft->node.point = draft->samples > 0 ? point_for(points, draft) : points->count;
        struct spread *spread = &spreads[draft->node.point];
        spread->samples += draft->samples;
        spread->common = spread->common ? common_caller(builder, spread->common, draft) : draft;
    }
    for (size_t i = 0; i < builder->count; i++) {
        struct draft *draft = builder->drafts[i];
        const struct spread *spread = &spreads[draft->node.point];

        if (draft->node.point == points->count)
            continue;
        const struct point *point = &points->items[draft->node.point];
        draft->node.point_share = draft->samples / spread->samples;
        draft->node.own = call_totals_of(point, draft->node.point_share);
        if (point->place.function && draft->node.point_share > 1 - APPORTIONED_SHARE_NOTABLE)
            continue;
        /* The remainder is many functions, of which the samples have met only some. */
        for (struct draft *above = draft;
             above != (point->place.function ? spread->common : builder->drafts[0]);
             above = builder->drafts[above->node.parent])
            call_totals_add(&above->apportioned, draft->node.own);
    }
}

/* A point that was on no sampled stack stands at the top. */
static int add_unsampled(struct builder *builder, const struct spread *spreads)
{
    for (size_t i = 0; i < builder->points->count; i++) {
        const struct point *point = &builder->points->items[i];
        const struct call_totals totals = call_totals_of(point, 1);

        if (spreads[i].samples > 0 || strcmp(point->name, OFF_CPU_NAME) == 0 ||
            !(totals.seconds > 0 || totals.flops > 0 || totals.bytes > 0))
            continue;
        struct draft *draft = child_of(builder, builder->drafts[0], function_of_point(point), "");
        if (!draft)
            return -ENOMEM;
        call_totals_add(&draft->node.own, totals);
        draft->node.point = i;
        draft->node.point_share = 1;
    }
    return 0;
}

static bool is_notable(struct call_totals part, struct call_totals all)
{
    return part.seconds > APPORTIONED_SHARE_NOTABLE * all.seconds ||
           part.flops > APPORTIONED_SHARE_NOTABLE * all.flops ||
           part.bytes > APPORTIONED_SHARE_NOTABLE * all.bytes;
}

static int compare_shortest_first(const void *left, const void *right)
{
    const struct draft *a = *(struct draft *const *)left, *b = *(struct draft *const *)right;
    int order = COMPARE(a->node.inclusive.seconds, b->node.inclusive.seconds);

    return order ? order : COMPARE(b->index, a->index);
}

static int finish(struct builder *builder, struct call_tree *tree)
{
    tree->nodes = calloc(builder->count, sizeof(*tree->nodes));
    if (!tree->nodes)
        return -ENOMEM;
    tree->count = builder->count;
    for (size_t i = builder->count; i-- > 0;) {
        struct call_node *node = &builder->drafts[i]->node;

        call_totals_add(&node->inclusive, node->own);
        node->is_apportioned = is_notable(builder->drafts[i]->apportioned, node->inclusive);
        if (node->parent != NO_NODE)
            call_totals_add(&builder->drafts[node->parent]->node.inclusive, node->inclusive);
        tree->nodes[i] = *node;
    }
    qsort(builder->drafts, builder->count, sizeof(void *), compare_shortest_first);
    for (size_t i = 0; i < builder->count; i++) {
        struct call_node *node = &tree->nodes[builder->drafts[i]->index];

        if (node->parent == NO_NODE)
            continue;
        node->next_sibling = tree->nodes[node->parent].first_child;
        tree->nodes[node->parent].first_child = builder->drafts[i]->index;
    }
    return 0;
}

int call_tree_make(const struct call_graph *graph, const struct points *functions,
                   struct call_tree *tree)
{
    struct builder builder = { .points = functions };
    struct spread *spreads = calloc(functions->count + 1, sizeof(*spreads));
    int result = spreads && child_of(&builder, NULL, WHOLE_RUN_NAME, "") ? 0 : -ENOMEM;

    *tree = (struct call_tree){ 0 };
    if (result == 0)
        result = call_paths_visit(graph, add_path, &builder);
    if (result == 0) {
        give_shares(&builder, spreads);
        result = add_unsampled(&builder, spreads);
    }
    if (result == 0)
        result = finish(&builder, tree);
    tdestroy(builder.index, free);
    free(builder.drafts);
    free(spreads);
    return result;
}

static bool is_in_system_library(const struct call_node *node)
{
    bool is_installed = text_starts_with(node->path, "/usr/") ||
                        text_starts_with(node->path, "/lib") ||
                        text_starts_with(node->path, "/opt/");

    return is_installed && strstr(text_base_name(node->path), ".so");
}

const struct call_node *call_tree_find_entry(const struct call_tree *tree, const char *function)
{
    const struct call_node *node = NULL, *entry = NULL;

    for (size_t i = 1; i < tree->count; i++) {
        if (strcmp(tree->nodes[i].function, function) == 0 &&
            (!node || tree->nodes[i].own.seconds > node->own.seconds))
            node = &tree->nodes[i];
    }
    for (; node && is_in_system_library(node); node = &tree->nodes[node->parent]) {
        const struct call_node *caller = &tree->nodes[node->parent];

        if (!*caller->path)
            break;
        if (!is_in_system_library(caller) && *node->call_line)
            return node;
        bool says_something = !is_unnamed(caller->function) || !is_unnamed(node->function);
        if (!entry && strcmp(caller->path, node->path) != 0 && says_something)
            entry = node;
    }
    return entry;
}
