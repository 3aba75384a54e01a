#include "common/measurement/evidence.h"

#define SQUARE_ROOT_OF_2 1.4142135623730951

const uint8_t typical_latencies[LINK_COUNT] = {
    [LINK_MOVE] = 0,
    [LINK_INTEGER] = 1,
    [LINK_INTEGER_MULTIPLY] = 3,
    [LINK_VECTOR] = 1,
    [LINK_SHUFFLE] = 3,
    [LINK_INTEGER_DIVIDE] = 14,
    [LINK_CONVERT] = 5,
    [LINK_ADD] = 3,
    [LINK_MULTIPLY] = 4,
    [LINK_FMA] = 4,
    [LINK_DIVIDE_32] = 11,
    [LINK_DIVIDE_64] = 14,
    [LINK_ROOT_32] = 13,
    [LINK_ROOT_64] = 19,
    [LINK_ATOMIC] = 18,
    [LINK_LOAD] = 5,
    [LINK_STORED_INTEGER] = 3,
    [LINK_STORED_VECTOR] = 7,
};

double distance_bucket_start(unsigned bucket)
{
    double start = (double)((uint64_t)SHORTEST_DISTANCE_BYTES << bucket / 2);

    return bucket % 2 ? start * SQUARE_ROOT_OF_2 : start;
}

unsigned distance_bucket(uint64_t bytes)
{
    if (bytes < SHORTEST_DISTANCE_BYTES)
        return 0;
    unsigned bucket = 2 * (63 - (unsigned)__builtin_clzll(bytes / SHORTEST_DISTANCE_BYTES));
    if (bucket >= DISTANCE_BUCKETS - 2)
        return DISTANCE_BUCKETS - 2;
    return bucket + ((double)bytes >= distance_bucket_start(bucket + 1));
}

static void make_printable(char text[CULPRIT_TEXT_SIZE])
{
    text[CULPRIT_TEXT_SIZE - 1] = '\0';
    for (; *text; text++) {
        if (*text < ' ' || *text > '~')
            *text = '?';
    }
}

void evidence_make_sound(struct site_evidence *evidence)
{
    const float largest = 1e6F; /* for one instruction */
    struct observation *observation = &evidence->observation;

    for (enum observed observed = 0; observed < OBSERVED_COUNT; observed++) {
        if (!(observation->values[observed] >= 0 && observation->values[observed] < largest))
            observation->known_groups &= ~(1U << observed_group_of(observed));
    }
    for (enum observed observed = 0; observed < OBSERVED_COUNT; observed++) {
        if (!observation_knows(observation, observed_group_of(observed)))
            observation->values[observed] = 0;
    }
    for (enum culprit_kind kind = 0; kind < CULPRIT_COUNT; kind++) {
        make_printable(observation->culprits[kind].text);
        make_printable(observation->culprits[kind].source);
    }
}
