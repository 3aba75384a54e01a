/* The programs that exist to start others, and the ranks that they give. Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum launcher_kind {
    NOT_A_LAUNCHER,
    LAUNCHER_LOCAL,   /* a shell, make or a wrapper such as env */
    LAUNCHER_DAEMON,  /* serves others, and may stay for a while when they have ended */
    LAUNCHER_CLUSTER, /* starts ranks, on other hosts too */
};

/* What a program with this file name would be. A name is only a hint: a user's program may have
 * any. `name` need not be terminated. */
enum launcher_kind launcher_kind_of_name(const char *name, size_t length);

/* Whether it is Apptainer or Singularity, or one of the programs that those start a container with.
 */
bool launcher_is_container_tool(const char *path);

struct launcher_place {
    int32_t rank;        /* UNKNOWN_NUMBER without a launcher */
    uint32_t world_size; /* 0 if unknown */
};

/* From this process's environment. A world that carm itself was started in, as in an interactive
 * Slurm step, has no size: its other ranks are no part of the run. */
struct launcher_place launcher_place_find(void);

enum { PLACE_SIGNATURE_SIZE = 96 };

/* A word that differs between the places that launchers give; empty without a launcher. */
void launcher_place_signature(char signature[PLACE_SIGNATURE_SIZE]);
