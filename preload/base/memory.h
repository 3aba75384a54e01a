/* The runtime's own mappings. They stay clear of the program's malloc, of its mlockall, and of at
 * least half of a limit on its address space. Thread-safe, and safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

/* As mmap from the start of the file, but NULL on failure. With MAP_FIXED it replaces a part of
 * one of the runtime's mappings. */
void *memory_map(void *hint, size_t size, int protection, int flags, int fd);

/* Zeroed memory that costs nothing until it is touched. NULL on failure. */
void *memory_reserve(void *hint, size_t size);

/* A writable alias of a shared mapping. NULL on failure. */
void *memory_map_again(void *address, size_t size);

/* Takes what one of those three returned. */
void memory_release(void *address, size_t size);

/* Zeroes whole pages, and gives them back to the kernel where it can. */
void memory_clear(void *address, size_t size);

/* Does the program's mlockall for all but the runtime's mappings. Returns 0 or -errno. */
int memory_lock_all(int flags);

/* After the program's munlockall. */
void memory_note_unlocking(void);

/* Keeps the end of a mapping, or all of it, from a forked child. */
void memory_keep_from_children(void *address, size_t size);

void memory_forget_parent(void);
