/* Looks up names and lines in a child process, so that no file can crash, hang or exhaust carmd.
 * The child is carmd again, started with LOOKUP_FLAG. Not thread-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/measurement/measurement.h"

#define LOOKUP_FLAG "--look-up-symbols"

/* Sets how many seconds the child gets for one batch. */
#define ENV_LOOKUP_TIMEOUT "CARM_LOOKUP_TIMEOUT"

/* Each stands for the function of elf_file.h with that name. */
enum lookup_kind {
    LOOKUP_FUNCTION,
    LOOKUP_FUNCTION_SOURCE,
    LOOKUP_LINE,
    LOOKUP_LOOP_LINE,
    LOOKUP_INLINED,
    LOOKUP_CALL_LINE
};

struct lookup {
    enum lookup_kind kind;
    uint32_t address;
    char **result; /* gets a string for the caller to free, if there is an answer */
};

/* A batch is a frame with this, and a frame with its lookups. The child sends frames of terminated
 * texts, with one text for each lookup, and then a frame with an int: 0 or -errno. */
struct lookup_file {
    uint64_t build_id;
    char path[REGION_NAME_MAX + 1];
};

/* A zeroed one has not been started. */
struct lookup_process {
    pid_t pid;
    int socket;
};

/* Starts the process if need be. Some lookups before a failure keep their results. Returns 0, or:
 *   -ESTALE     the file cannot be read, or is not the one that ran
 *   -EBADMSG    its debug information is damaged
 *   -ENOMEM     the process ran out of memory
 *   -ECHILD     it crashed, or was killed
 *   -ETIMEDOUT  it took too long
 *   another -errno if it could not be started. */
int lookup_process_ask(struct lookup_process *process, const struct lookup_file *file,
                       const struct lookup *lookups, size_t count);

/* The thread that asked calls this, since the process dies with that thread. */
void lookup_process_stop(struct lookup_process *process);

unsigned lookup_timeout_s(void);

/* The child's side: answers on stdin until that ends. */
void lookup_serve(void);
