/* Who calls whom. Each function's own time and counts are shared out among the stacks on which it
 * was sampled, so the tree's totals are those of the functions. */
#pragma once

#include "common/points/point.h"
#include "common/run/call_graph.h"

#define NO_NODE UINT32_MAX

/* Times are summed over all threads. The counts are NaN where they are not known. */
struct call_totals {
    double seconds, flops, bytes;
};

/* That share of a function's point. */
struct call_totals call_totals_of(const struct point *point, double share);

void call_totals_add(struct call_totals *sum, struct call_totals part);

/* A function, as called by one chain of others. */
struct call_node {
    const char *function, *path;                /* the second is of its file, or empty */
    const char *call_line;                      /* where its caller mostly calls it, or empty */
    uint32_t parent, first_child, next_sibling; /* siblings go from the longest to the shortest */
    struct call_totals own, inclusive;
    size_t point;       /* the index of the function's point, of which its own totals are */
    double point_share; /* this much; 0 if it has none */
    /* Whether over 2% of it is parts of functions, which are estimates from the samples. */
    bool is_apportioned;
};

/* The first node is the whole run. A node comes after its parent. */
struct call_tree {
    struct call_node *nodes;
    size_t count;
};

/* `functions` are the points of the run's view by function. The tree borrows from both. Returns 0
 * or -ENOMEM; either way the caller frees `nodes`. */
int call_tree_make(const struct call_graph *graph, const struct points *functions,
                   struct call_tree *tree);

/* For a function in a system library: the call that mostly leads there from the user's own code, or
 * else from another library. NULL for any other function. */
const struct call_node *call_tree_find_entry(const struct call_tree *tree, const char *function);
