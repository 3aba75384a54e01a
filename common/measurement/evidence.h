/* What the counting engine knows about a site beyond its FLOPs, bytes and time: its instructions,
 * which are counted, and their behaviour, which is observed in windows of the run.
 * docs/explaining-loops.md has the methods. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of an operand: 8 bytes or less, 128, 256 or 512 bits. */
enum { OPERAND_WIDTHS = 4 };

/* An instruction counts once as an instruction, and under each other heading that it fits. Where a
 * heading has room for several, the operand's width is added to it. */
enum operation_class {
    CLASS_INSTRUCTION,
    CLASS_ITERATION, /* the branch that repeats or leaves the site's loop */
    CLASS_BRANCH,    /* conditional or indirect */
    CLASS_JUMP,      /* also a call or a return */
    CLASS_CALL,
    CLASS_GATHERED_ELEMENT,
    CLASS_STREAMED_BYTE, /* by a non-temporal store */
    CLASS_STRING_BYTE,   /* that a repeated string instruction goes through */
    CLASS_ATOMIC,
    CLASS_VECTOR, /* on vector registers, and neither FP arithmetic nor a move */
    CLASS_INTEGER_DIVIDE_32,
    CLASS_INTEGER_DIVIDE_64,
    CLASS_LOAD,
    CLASS_STORE = CLASS_LOAD + OPERAND_WIDTHS,
    CLASS_ADD = CLASS_STORE + OPERAND_WIDTHS, /* this and the rest are FP arithmetic */
    CLASS_MULTIPLY = CLASS_ADD + OPERAND_WIDTHS,
    CLASS_FMA = CLASS_MULTIPLY + OPERAND_WIDTHS,
    CLASS_DIVIDE_32 = CLASS_FMA + OPERAND_WIDTHS,
    CLASS_DIVIDE_64 = CLASS_DIVIDE_32 + OPERAND_WIDTHS,
    CLASS_ROOT_32 = CLASS_DIVIDE_64 + OPERAND_WIDTHS,
    CLASS_ROOT_64 = CLASS_ROOT_32 + OPERAND_WIDTHS,
    CLASS_COUNT = CLASS_ROOT_64 + OPERAND_WIDTHS
};

enum { STRING_BYTES_PER_INSTRUCTION = 32 };

/* The instructions, with a string instruction as the vector loop that it stands for. */
static inline uint64_t instructions_of(const uint64_t operations[CLASS_COUNT])
{
    return operations[CLASS_INSTRUCTION] +
           operations[CLASS_STRING_BYTE] / STRING_BYTES_PER_INSTRUCTION;
}

/* The steps of a chain of dependent instructions, by their latency. */
enum chain_link {
    LINK_MOVE, /* between registers, which takes no time */
    LINK_INTEGER,
    LINK_INTEGER_MULTIPLY,
    LINK_INTEGER_DIVIDE,
    LINK_VECTOR,
    LINK_SHUFFLE,
    LINK_CONVERT,
    LINK_ADD, /* from here to LINK_ROOT_64: FP arithmetic */
    LINK_MULTIPLY,
    LINK_FMA,
    LINK_DIVIDE_32,
    LINK_DIVIDE_64,
    LINK_ROOT_32,
    LINK_ROOT_64,
    LINK_ATOMIC,
    LINK_LOAD,           /* from an address to its data in L1 */
    LINK_STORED_INTEGER, /* from a store on the stack or in a global to its load */
    LINK_STORED_VECTOR,  /* from the store of a vector register to its load */
    LINK_COUNT
};

/* In cycles, on a typical core. The runtime finds the longest chain by these, and the analysis
 * prices it by the machine's own. */
extern const uint8_t typical_latencies[LINK_COUNT];

/* How the address of a miss follows from those before it. */
enum miss_pattern { MISS_SEQUENTIAL, MISS_STRIDED, MISS_IRREGULAR, MISS_PATTERN_COUNT };

enum { PREFETCHED_STEP_BYTES = 1024 }; /* the longest that keeps a stream going */

enum { LINE_BYTES = 64, PRIVATE_LEVELS = 2 };

/* The distance of a reuse is the bytes of all lines that were touched since the line's last use.
 * A bucket spans half an octave. The last one is for distances past the largest cache. */
enum { DISTANCE_BUCKETS = 32, SHORTEST_DISTANCE_BYTES = 16 << 10 };

/* Each is a mean for one instruction of the site. They come in three groups. */
enum observed {
    /* Traffic, in lines. Add PRIVATE_LEVELS * pattern + level to the first, and level to the next.
     */
    OBSERVED_MISSES,
    OBSERVED_WRITE_BACKS = OBSERVED_MISSES + PRIVATE_LEVELS * MISS_PATTERN_COUNT,
    OBSERVED_DISTANCES = OBSERVED_WRITE_BACKS + PRIVATE_LEVELS, /* of the misses of L1 */
    /* Misses of lines that the window had not seen, before it had seen as much as L3 holds. */
    OBSERVED_UNPLACED = OBSERVED_DISTANCES + DISTANCE_BUCKETS,

    /* Flow. The first has the links of the longest path that repeat from iteration to iteration. */
    OBSERVED_CHAIN,
    OBSERVED_CHAIN_IN_MEMORY = OBSERVED_CHAIN + LINK_COUNT, /* links from a store to a load */
    OBSERVED_UNREPEATED_CYCLES,                             /* of the rest of that path */
    OBSERVED_REDUCTIONS,  /* uses of an earlier iteration's FP result that only add to it */
    OBSERVED_RECURRENCES, /* all other such uses */
    OBSERVED_IRREGULAR_MISSES,
    OBSERVED_SERIAL_MISSES,    /* of those, the ones that overlap with none before them */
    OBSERVED_DEPENDENT_MISSES, /* the ones that wait for an earlier one */
    OBSERVED_CONFLICT_MISSES,  /* that L1 has only because of the sets that addresses fall into */
    OBSERVED_EVICTED_LINES,    /* from L1, that a sequential or strided miss had brought */
    OBSERVED_USED_BYTES,       /* of those lines */
    OBSERVED_SHARED_STORES,    /* to lines that other threads write too */
    OBSERVED_SAME_BYTE_STORES, /* of those, the ones to the very bytes that others write */
    OBSERVED_BRANCH_MISSES,
    OBSERVED_INDIRECT_ACCESSES, /* by an instruction whose addresses have no stride */
    OBSERVED_REPEATED_DIVISORS, /* divisions by what one of the last few divided by */

    /* Operands of FP arithmetic. The first three count instructions. */
    OBSERVED_SUBNORMAL_ADDS,
    OBSERVED_SUBNORMAL_MULTIPLIES,
    OBSERVED_SUBNORMAL_DIVIDES,
    OBSERVED_LANES,
    OBSERVED_IDLE_LANES,
    OBSERVED_COUNT
};

enum observed_group { GROUP_TRAFFIC, GROUP_FLOW, GROUP_OPERANDS, OBSERVED_GROUP_COUNT };

static inline enum observed_group observed_group_of(enum observed observed)
{
    if (observed < OBSERVED_CHAIN)
        return GROUP_TRAFFIC;
    return observed < OBSERVED_SUBNORMAL_ADDS ? GROUP_FLOW : GROUP_OPERANDS;
}

/* The instructions that advice can point at. */
enum culprit_kind {
    CULPRIT_CHAIN, /* its slowest link; the text lists them all */
    CULPRIT_STRIDED,
    CULPRIT_IRREGULAR,
    CULPRIT_SHARED,
    CULPRIT_BRANCH,
    CULPRIT_STREAMED, /* a non-temporal store */
    CULPRIT_COUNT
};

enum { CULPRIT_TEXT_SIZE = 72 };

struct culprit {
    uint32_t address; /* in the site's file; 0 if there is no such instruction */
    char text[CULPRIT_TEXT_SIZE];
    char source[CULPRIT_TEXT_SIZE]; /* file:line, which the collector adds; or empty */
    /* The rest is for an access. */
    bool is_store;
    bool revisits;    /* it went over its span more than once */
    bool skips_lines; /* which no other access of its loop fills in */
    /* Whether the loop around this one moves all of its accesses by less than a line. */
    bool suits_interchange;
    uint32_t size;
    uint32_t run_length; /* the mean number of executions before its stride breaks */
    uint64_t stride;     /* in bytes, up or down */
    uint64_t span;       /* from its lowest address to its highest */
};

struct observation {
    uint32_t windows;
    uint32_t known_groups; /* a bit for each */
    float values[OBSERVED_COUNT];
    struct culprit culprits[CULPRIT_COUNT];
};

static inline bool observation_knows(const struct observation *observation,
                                     enum observed_group group)
{
    return observation->known_groups & 1U << group;
}

struct site_evidence {
    uint64_t operations[CLASS_COUNT];
    struct observation observation;
};

/* The bucket of a distance, other than the last; and where a bucket starts. */
unsigned distance_bucket(uint64_t bytes);
double distance_bucket_start(unsigned bucket);

/* For evidence from a message or a file: makes its numbers finite and its texts printable. */
void evidence_make_sound(struct site_evidence *evidence);
