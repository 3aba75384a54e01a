/* Walks eight shuffled lists of MIB in all, one after the other. The cure walks them together. */
#include "planted.h"

#ifndef MIB
#define MIB 4
#endif

enum { LISTS = 8, NODES = MIB << 14, STEPS = 16384 };

struct node {
    struct node *next;
    double payload[7];
};

struct node *cursors[LISTS];

void setup(void)
{
    struct node *nodes = (struct node *)new_doubles((size_t)8 * NODES);

    for (size_t i = 0; i < NODES; i++)
        nodes[i].next = &nodes[i];
    for (size_t i = NODES - 1; i > 0; i--) {
        struct node *other = &nodes[next_random() % i], *next = other->next;

        other->next = nodes[i].next;
        nodes[i].next = next;
    }
    for (size_t list = 0; list < LISTS; list++)
        cursors[list] = &nodes[list];
}

void kernel(void)
{
#ifdef CURED
    for (size_t step = 0; step < STEPS; step++) {
        for (size_t list = 0; list < LISTS; list++)
            cursors[list] = cursors[list]->next;
    }
#else
    for (size_t list = 0; list < LISTS; list++) {
        for (size_t step = 0; step < STEPS; step++)
            cursors[list] = cursors[list]->next;
    }
#endif
}
