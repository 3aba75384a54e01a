/* The end of the text report: the time in MPI and in OpenMP. */
#pragma once

#include <stdio.h>

#include "common/points/view.h"

/* Prints nothing for a run that has neither. Returns 0 or -ENOMEM. */
int parallel_time_print(FILE *file, const struct view *view);
