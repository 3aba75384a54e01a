/* A node of a thread's tree of sampled call stacks. */
#pragma once

#include <stdint.h>

/* Of the code that a call is in. */
enum call_kind {
    CALL_IN_PROGRAM,
    CALL_IN_SUPPORT, /* libc and the like */
    CALL_IN_WAITING, /* MPI and OpenMP */
    CALL_KIND_COUNT
};

/* The sites that stand for frames which have none. */
#define UNKNOWN_CALLERS_SITE "(unknown callers)"
#define UNLISTED_CALLS_SITE "(further calls)"
#define GENERATED_CODE_SITE "(generated code)"

struct sampled_call {
    uint32_t id, parent; /* the id is unique in its process, and above its parent's; 0 for none */
    enum call_kind kind;
    uint64_t samples; /* that ended here */
    /* As site_format writes it. In the place of a loop it has the address of the call that led on,
     * or of the instruction that was sampled. */
    char *site;
};

/* Only the ranks below this send theirs. */
enum { CALL_RANKS_MAX = 64 };
