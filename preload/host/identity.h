/* The numbers that the program's launcher and libraries give a process and its threads. */
#pragma once

#include <sys/types.h>

#include "common/model/measurement.h"

struct launcher_place {
    int32_t rank;        /* UNKNOWN_NUMBER without a launcher */
    uint32_t world_size; /* 0 if unknown */
};

struct launcher_place identity_from_launcher(void);

/* Looks up the OpenMP runtime, if one is loaded. It takes the loader's lock. */
void identity_find_openmp(void);

pid_t identity_thread_id(void);

/* Calls `visit` with the id of each other thread of the process. Does not call malloc. */
void identity_visit_threads(void (*visit)(pid_t thread_id));

/* With a new serial. Only the calling thread's can have an OpenMP number. */
struct thread_info identity_of(pid_t thread_id);

/* Whether this process only starts others: a shell, make, mpirun and the like. With
 * `or_system_tool`, also whether it is a program in /usr/bin or the like, such as a script's cp. */
bool identity_is_bystander(bool or_system_tool);
