/* Scores collision events with boosted trees; the cure computes the next node without a branch. */
#include "../planted.h"

enum { EVENTS = 4000, FEATURES = 8, TREES = 24, DEPTH = 5, LEAVES = 1 << DEPTH };

typedef struct {
    float cut[LEAVES], weight[LEAVES];
    uint8_t feature[LEAVES], below[LEAVES], above[LEAVES];
} Tree;

static Tree forest[TREES];
static float events[EVENTS][FEATURES];
float scores[EVENTS];

static float uniform(void)
{
    return (float)(next_random() % 65536) / 65536;
}

void setup(void)
{
    for (int t = 0; t < TREES; t++)
        for (int node = 0; node < LEAVES; node++) {
            forest[t].cut[node] = 0.4F + 0.2F * uniform();
            forest[t].weight[node] = uniform() - 0.5F;
            forest[t].feature[node] = (uint8_t)(uniform() * FEATURES);
            forest[t].below[node] = 2 * node;
            forest[t].above[node] = 2 * node + 1;
        }
    for (int e = 0; e < EVENTS; e++)
        for (int f = 0; f < FEATURES; f++)
            events[e][f] = uniform();
}

static float leaf_weight(const Tree *tree, const float *event)
{
    size_t node = 1;

    for (int level = 0; level < DEPTH; level++) {
#ifdef CURED
        node = 2 * node + (event[tree->feature[node]] > tree->cut[node]);
#else
        if (event[tree->feature[node]] > tree->cut[node])
            node = tree->above[node];
        else
            node = tree->below[node];
#endif
    }
    return tree->weight[node - LEAVES];
}

void kernel(void)
{
    for (int t = 0; t < TREES; t++)
        for (int e = 0; e < EVENTS; e++)
            scores[e] += leaf_weight(&forest[t], events[e]);
}
