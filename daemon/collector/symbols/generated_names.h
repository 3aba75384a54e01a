/* The names of functions that a program generates. */
#pragma once

/* What to call the function that its compiler announced as `symbol`, which is empty if it has none.
 * The caller frees it. NULL when out of memory. */
char *generated_name(const char *symbol);
