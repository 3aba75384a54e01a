/* The legend that Paraver saves beside a window. */
#pragma once

#include "common/paraver/legend.h"

/* Returns 0, -ENOENT without a message, or another -errno with one. Either way the caller clears
 * the legend. */
int prv_legend_read(const char *path, struct prv_legend *legend, struct prv_messages *messages);
