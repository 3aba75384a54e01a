/* The program's C library may be older than the runtime needs, or not glibc, as in a container.
 * The runtime's imports are weak, so it is loaded all the same, and those that are missing are
 * NULL.
 */
#pragma once

/* Returns if the runtime can work here. Otherwise it says why not, and starts the program again
 * without the runtime. It is the library's first constructor. Another library's may come earlier
 * and call a hook, so the ways from a hook into libc call it too. */
void host_libc_require(void);
