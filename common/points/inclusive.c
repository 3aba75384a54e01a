#include "common/points/inclusive.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/points/call_tree.h"
#include "common/points/code_points.h"

/* Of the run's time, for a point. */
#define INCLUSIVE_SHARE_MIN 0.01

/* A callee with less of a point's time says nothing about its threads, or its quality. */
#define TELLING_SHARE 0.1

struct sources {
    struct call_tree tree;
    const struct points *functions;
    double *shares; /* of each function's point, for the point in the making */
    double total_s;
    const char *app_name;
};

static int compare_functions(const struct call_node *a, const struct call_node *b)
{
    int order = strcmp(a->function, b->function);

    return order ? order : strcmp(a->path, b->path);
}

static int compare_nodes(const void *left, const void *right)
{
    return compare_functions(*(struct call_node *const *)left, *(struct call_node *const *)right);
}

/* A call from within itself is a part of the outer one. */
static bool is_outermost(const struct call_tree *tree, const struct call_node *node)
{
    for (uint32_t above = node->parent; above != 0; above = tree->nodes[above].parent) {
        if (compare_functions(&tree->nodes[above], node) == 0)
            return false;
    }
    return true;
}

static void add_shares_below(const struct sources *sources, const struct call_node *top)
{
    const struct call_node *nodes = sources->tree.nodes, *node = top;

    for (;;) {
        sources->shares[node->point] += node->point_share;
        if (node->first_child != NO_NODE) {
            node = &nodes[node->first_child];
            continue;
        }
        while (node != top && node->next_sibling == NO_NODE)
            node = &nodes[node->parent];
        if (node == top)
            return;
        node = &nodes[node->next_sibling];
    }
}

/* NaN stays only if no callee knows the number. */
static void add_if_known(double *sum, double addend)
{
    if (!isnan(addend))
        *sum = isnan(*sum) ? addend : *sum + addend;
}

static uint64_t share_of_count(uint64_t count, double share)
{
    double part = round(share * (double)count);

    return part < (double)count ? (uint64_t)part : count;
}

/* The remainder is stretched by the time that no sample explains, which was on no stack. */
static double unsampled_seconds(const struct point *callee)
{
    const double *parts = callee->time_parts;

    if (callee->place.function || isnan(parts[TIME_OWN]) || isnan(parts[TIME_UNKNOWN]))
        return 0;
    return parts[TIME_UNKNOWN];
}

static void add_totals(struct point *sum, const struct point *callee, double share)
{
    sum->flops += share * callee->flops;
    sum->bytes += share * callee->bytes;
    sum->runtime_s += share * (callee->runtime_s - unsampled_seconds(callee));
    sum->cpu_s += share * callee->cpu_s;
    sum->instructions += share_of_count(callee->instructions, share);
    sum->samples += share_of_count(callee->samples, share);
    sum->quality |= callee->quality & (QUALITY_FLOPS_MISSING | QUALITY_BYTES_MISSING |
                                       QUALITY_PARTIAL | QUALITY_INCOMPLETE);
    for (size_t part = 0; part < TIME_PART_COUNT; part++)
        add_if_known(&sum->time_parts[part], share * callee->time_parts[part]);
    sum->time_parts[TIME_UNKNOWN] -= share * unsampled_seconds(callee);
    for (size_t part = 0; part < MIX_PART_COUNT; part++)
        add_if_known(&sum->mix[part], share * callee->mix[part] *
                                          (part < MIX_LOADS ? callee->flops : callee->bytes));
}

static int add_loops(struct point_loops *sum, const struct point *callee, double share)
{
    const struct point_loops *loops = &callee->loops;

    /* The remainder has no loops, and yet takes its part of the time. */
    sum->seconds += share * (callee->place.function ? loops->seconds : callee->cpu_s);
    sum->bytes += share * callee->bytes;
    for (size_t i = 0; i < loops->count; i++) {
        struct point_loop loop = loops->items[i];

        loop.seconds *= share;
        loop.bytes *= share;
        for (enum operation_class kind = 0; kind < CLASS_COUNT; kind++)
            loop.evidence.operations[kind] = share_of_count(loop.evidence.operations[kind], share);
        if (code_place_copy(&loops->items[i].place, &loop.place))
            return -ENOMEM;
        if (ARRAY_APPEND(sum->items, sum->count, loop)) {
            code_place_free(&loop.place);
            return -ENOMEM;
        }
    }
    return 0;
}

/* The roof is that of the callee with most threads, and of the precision of the one with most
 * FLOPs. */
static void take_traits(const struct sources *sources, struct point *point)
{
    const struct point *functions = sources->functions->items;
    double most_flops = 0, longest_s = 0;

    for (size_t i = 0; i < sources->functions->count; i++)
        longest_s = fmax(longest_s, sources->shares[i] * functions[i].runtime_s);
    for (size_t i = 0; i < sources->functions->count; i++) {
        const struct point *callee = &functions[i];
        double share = sources->shares[i];

        if (share * callee->flops > most_flops) {
            most_flops = share * callee->flops;
            point->precision_bits = callee->precision_bits;
        }
        if (share * callee->runtime_s < fmin(TELLING_SHARE * point->runtime_s, longest_s))
            continue;
        point->quality |= callee->quality & QUALITY_TIME_INFLATED;
        add_if_known(&point->overhead_s, share * callee->overhead_s);
        point->hosts = MAX(point->hosts, callee->hosts);
        point->ranks = MAX(point->ranks, callee->ranks);
        point->threads = MAX(point->threads, callee->threads);
        if (callee->busy_threads > point->busy_threads) {
            point->busy_threads = callee->busy_threads;
            point->usable = callee->usable;
        }
    }
}

/* The remainder is many functions, of which the samples have met only some. */
static bool is_apportioned(const struct sources *sources, const struct point *point)
{
    double seconds = 0, flops = 0, bytes = 0;

    for (size_t i = 0; i < sources->functions->count; i++) {
        const struct point *callee = &sources->functions->items[i];
        double share = sources->shares[i];

        if (share > 1 - APPORTIONED_SHARE_NOTABLE && callee->place.function)
            continue;
        seconds += share * (callee->runtime_s - unsampled_seconds(callee));
        flops += share > 0 ? share * callee->flops : 0;
        bytes += share > 0 ? share * callee->bytes : 0;
    }
    return seconds > APPORTIONED_SHARE_NOTABLE * point->runtime_s ||
           flops > APPORTIONED_SHARE_NOTABLE * point->flops ||
           bytes > APPORTIONED_SHARE_NOTABLE * point->bytes;
}

static int sum_callees(const struct sources *sources, struct point *point)
{
    time_parts_forget(point->time_parts);
    for (size_t part = 0; part < MIX_PART_COUNT; part++)
        point->mix[part] = NAN;
    for (size_t i = 0; i < sources->functions->count; i++) {
        if (!(sources->shares[i] > 0))
            continue;
        add_totals(point, &sources->functions->items[i], sources->shares[i]);
        if (add_loops(&point->loops, &sources->functions->items[i], sources->shares[i]))
            return -ENOMEM;
    }
    for (size_t part = 0; part < MIX_PART_COUNT; part++)
        point->mix[part] =
            point_ratio(point->mix[part], part < MIX_LOADS ? point->flops : point->bytes);
    take_traits(sources, point);
    if (is_apportioned(sources, point))
        point->quality |= QUALITY_APPORTIONED;
    /* Each callee has the time of its own slowest thread, and those need not be the same. */
    if (point->runtime_s > sources->total_s) {
        time_parts_scale(point->time_parts, sources->total_s / point->runtime_s);
        point->runtime_s = sources->total_s;
    }
    point->lacks_rates = point->samples < CODE_SAMPLES_MIN;
    point->quality |= point->lacks_rates ? QUALITY_FEW_SAMPLES : 0;
    point_set_ratios(point);
    return 0;
}

static struct code_place place_of(const struct call_node *node, const struct points *functions)
{
    struct code_place place = { .function = (char *)node->function,
                                .module = (char *)text_base_name(node->path) };

    for (size_t i = 0; i < functions->count; i++) {
        if (code_place_is_in(&functions->items[i].place, &place))
            return functions->items[i].place;
    }
    return place;
}

/* The nodes are those of one function. */
static int add_point(const struct sources *sources, const struct call_node **nodes, size_t count,
                     struct points *points)
{
    struct point point = { .includes_callees = true, .overhead_s = NAN, .time_s = NAN };
    double seconds = 0;

    for (size_t i = 0; i < count; i++)
        seconds += nodes[i]->inclusive.seconds;
    if (!(seconds > INCLUSIVE_SHARE_MIN * sources->tree.nodes->inclusive.seconds))
        return 0;
    memset(sources->shares, 0, (sources->functions->count + 1) * sizeof(*sources->shares));
    for (size_t i = 0; i < count; i++)
        add_shares_below(sources, nodes[i]);
    const struct code_place place = place_of(nodes[0], sources->functions);
    if (sum_callees(sources, &point) || code_place_copy(&place, &point.place)) {
        point_clear(&point);
        return -ENOMEM;
    }
    point.label = code_point_label(sources->app_name, place.function, "");
    return points_append(points, &point);
}

/* `nodes` has room for all of the tree's. */
static int add_points(const struct sources *sources, const struct call_node **nodes,
                      struct points *points)
{
    const struct call_tree *tree = &sources->tree;
    size_t count = 0;
    int result = 0;

    for (size_t i = 1; i < tree->count; i++) {
        if (!is_pseudo_point(tree->nodes[i].function) && is_outermost(tree, &tree->nodes[i]))
            nodes[count++] = &tree->nodes[i];
    }
    qsort(nodes, count, sizeof(void *), compare_nodes);
    for (size_t first = 0, end = 0; result == 0 && first < count; first = end) {
        while (end < count && compare_functions(nodes[first], nodes[end]) == 0)
            end++;
        result = add_point(sources, nodes + first, end - first, points);
    }
    if (points->count)
        qsort(points->items, points->count, sizeof(struct point), points_compare_slowest_first);
    return result;
}

int inclusive_points_make(const struct call_graph *graph, const struct points *functions,
                          double total_s, const char *app_name, struct points *points)
{
    struct sources sources = { .functions = functions,
                               .shares = calloc(functions->count + 1, sizeof(double)),
                               .total_s = total_s,
                               .app_name = app_name };
    int result = call_tree_make(graph, functions, &sources.tree);
    const struct call_node **nodes = calloc(sources.tree.count + 1, sizeof(void *));

    *points = (struct points){ 0 };
    if (result == 0)
        result = nodes && sources.shares ? add_points(&sources, nodes, points) : -ENOMEM;
    free(nodes);
    free(sources.shares);
    free(sources.tree.nodes);
    return result;
}
