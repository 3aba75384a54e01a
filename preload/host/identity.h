/* The numbers that the program's launcher and libraries give a process and its threads. */
#pragma once

#include "common/model/measurement.h"

/* UNKNOWN_NUMBER without a launcher. */
int32_t identity_rank_from_launcher(void);

/* Looks up the OpenMP runtime, if one is loaded. It takes the loader's lock. */
void identity_find_openmp(void);

/* Of the calling thread. The serial is left 0. */
struct thread_info identity_of_thread(void);
