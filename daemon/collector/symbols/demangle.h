/* From a symbol to the name in the source. */
#pragma once

/* Undoes the mangling of C++ and of Fortran modules, and drops a version and the suffixes of the
 * compiler's copies, such as .cold and .isra.0. The body of an OpenMP construct keeps its suffix.
 * The caller frees the name; NULL when out of memory. */
char *demangle(const char *symbol);
