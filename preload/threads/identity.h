/* The numbers that the program's libraries give its threads. */
#pragma once

#include <sys/types.h>

#include "common/measurement/measurement.h"

/* Looks up the OpenMP runtime, if one is loaded. It takes the loader's lock. */
void identity_find_openmp(void);

pid_t identity_thread_id(void);

/* The calling thread's, with a new serial. LLVM's OpenMP runtime starts itself when it is asked for
 * a number, and takes a thread that it does not know for a new one of its own. */
struct thread_info identity_of_thread(bool may_ask_openmp);

/* Returns 0, or -errno with `affinity` unchanged. */
int identity_read_affinity(pid_t thread_id, struct affinity *affinity);
