/* The resource limits that ulimit sets. libzmq aborts when it cannot have a thread or a descriptor,
 * so a program asks here first. */
#pragma once

#include <stddef.h>
#include <sys/resource.h>

enum { RAISED_LIMIT_COUNT = 4 };

struct saved_limits {
    struct rlimit limits[RAISED_LIMIT_COUNT];
};

/* Raises the soft limits on descriptors, processes and memory to the hard ones. `saved` may be
 * NULL. */
void limits_raise(struct saved_limits *saved);

/* Safe between fork and exec. */
void limits_restore(const struct saved_limits *saved);

/* Beyond what the process has now. */
struct needs {
    unsigned processes;
    unsigned threads; /* each counts as a process, and has a stack of the default size */
    unsigned descriptors;
    size_t megabytes;
};

/* The first soft limit that leaves too little, as the user knows it, such as "ulimit -n"; or NULL
 * if there is room. Asking for processes or threads lowers the limit on them for a moment, so do
 * that while the process has one thread. */
const char *limits_find_shortage(struct needs needs);
