/* The roofs that carm paraver can choose from. */
#pragma once

#include "common/paraver/roof_choice.h"

/* Offers the machines of `results_dir`, or of the default folder if that is NULL. Having no roof is
 * a failure only if a folder, a machine or a thread count was named and is not there. Returns 0 or
 * -errno, with a message. */
int stored_roofs_offer(const char *results_dir, struct prv_roof_choice *choice,
                       struct prv_messages *messages);
