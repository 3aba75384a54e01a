/* What the portable build carries with it: libraries, tools and a font. Other builds have none. */
#pragma once

#include <limits.h>

/* Writes the path of the file `name` in lib/carm/bundled of the installation that this code was
 * loaded from. Returns 0, or -ENOENT if there is no such file. */
int bundle_find(const char *name, char path[PATH_MAX]);
