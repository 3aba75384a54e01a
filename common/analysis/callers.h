/* The ways by which a program reaches one function or library, and where it goes from there. */
#pragma once

#include "common/points/call_tree.h"

/* A function on those ways. */
struct call_link {
    const struct call_node *node; /* the one with most of its time */
    const char *line;             /* file:line of the call that links it, or empty */
    unsigned forks;               /* that lie between it and the start */
    double seconds;               /* that go through it */
};

struct call_links {
    struct call_link *items;
    size_t count;
};

struct callers {
    struct call_totals inclusive;
    bool is_apportioned;
    /* A tree in the order of reading. It starts at the function, or at those by which the library
     * is entered, and each is followed by its callers. Those with little time are left out. */
    struct call_links above;
    struct call_links below; /* what it calls, the longest first */
};

/* `function` is NULL for all of the library. It borrows from the tree. Returns 0 or -ENOMEM; either
 * way the caller clears it. */
int callers_find(const struct call_tree *tree, const char *function, const char *module,
                 struct callers *callers);

void callers_clear(struct callers *callers);
