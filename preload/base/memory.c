#include "preload/base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "preload/base/guest.h"
#include "preload/base/proc.h"

/* A thread has up to six. One past these is locked with the program's. */
enum { MAPPINGS_MAX = 1 << 13 };

static struct mapping {
    _Atomic uintptr_t start; /* 0 for a free one */
    size_t size;
    size_t inherited_size; /* of its first part, which a forked child has too */
} mappings[MAPPINGS_MAX];

static _Atomic size_t mapped_bytes;
static bool future_is_locked;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker names these. */
extern char __bss_start[] __attribute__((visibility("hidden")));
extern char _end[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

static void *remember(long address, size_t size)
{
    if (address < 0)
        return NULL;
    mapped_bytes += size;
    for (struct mapping *mapping = mappings; mapping < mappings + MAPPINGS_MAX; mapping++) {
        uintptr_t none = 0;

        if (atomic_compare_exchange_strong(&mapping->start, &none, (uintptr_t)address)) {
            mapping->size = size;
            mapping->inherited_size = size;
            break;
        }
    }
    return (void *)address;
}

/* NULL if none of ours holds the address. */
static struct mapping *mapping_at(uintptr_t address)
{
    for (struct mapping *mapping = mappings; mapping < mappings + MAPPINGS_MAX; mapping++) {
        if (mapping->start && address - mapping->start < mapping->size)
            return mapping;
    }
    return NULL;
}

/* Of a small limit, a program's own libraries take much. */
static bool is_affordable(size_t size)
{
    const rlim_t small = 256 << 20;
    rlim_t limit = soft_limit(RLIMIT_AS);

    return mapped_bytes + size <= (limit < small ? limit / 3 : limit / 2);
}

/* The kernel fills a locked mapping at once, unless nothing may access it. */
static long map_unlocked(void *hint, size_t size, int protection, int flags, int fd)
{
    if (!future_is_locked)
        return KERNEL_CALL(SYS_mmap, hint, size, protection, flags, fd, 0);
    long address = KERNEL_CALL(SYS_mmap, hint, size, PROT_NONE, flags, fd, 0);
    if (address < 0)
        return address;
    KERNEL_CALL(SYS_munlock, address, size);
    long result = KERNEL_CALL(SYS_mprotect, address, size, protection);
    if (result < 0 && !(flags & MAP_FIXED))
        KERNEL_CALL(SYS_munmap, address, size);
    return result < 0 ? result : address;
}

void *memory_map(void *hint, size_t size, int protection, int flags, int fd)
{
    if (flags & MAP_FIXED)
        return map_unlocked(hint, size, protection, flags, fd) < 0 ? NULL : hint;
    if (!is_affordable(size))
        return NULL;
    return remember(map_unlocked(hint, size, protection, flags, fd), size);
}

void *memory_reserve(void *hint, size_t size)
{
    void *pages = memory_map(hint, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);

    if (pages)
        KERNEL_CALL(SYS_madvise, pages, size, MADV_NOHUGEPAGE);
    return pages;
}

/* Remapping zero bytes of a shared mapping makes an alias of it, with no descriptor. */
void *memory_map_again(void *address, size_t size)
{
    if (!is_affordable(size))
        return NULL;
    void *alias = remember(KERNEL_CALL(SYS_mremap, address, 0, size, MREMAP_MAYMOVE), size);
    if (alias && KERNEL_CALL(SYS_mprotect, alias, size, PROT_READ | PROT_WRITE) != 0) {
        memory_release(alias, size);
        return NULL;
    }
    return alias;
}

void memory_release(void *address, size_t size)
{
    struct mapping *mapping = mapping_at((uintptr_t)address);

    if (mapping)
        mapping->start = 0;
    mapped_bytes -= size;
    KERNEL_CALL(SYS_munmap, address, size);
}

void memory_clear(void *address, size_t size)
{
    if (KERNEL_CALL(SYS_madvise, address, size, MADV_DONTNEED) != 0)
        memset(address, 0, size);
}

void memory_keep_from_children(void *address, size_t size)
{
    struct mapping *mapping = mapping_at((uintptr_t)address);

    if (KERNEL_CALL(SYS_madvise, address, size, MADV_DONTFORK) == 0 && mapping)
        mapping->inherited_size = (uintptr_t)address - mapping->start;
}

void memory_forget_parent(void)
{
    future_is_locked = false;
    for (struct mapping *mapping = mappings; mapping < mappings + MAPPINGS_MAX; mapping++) {
        if (!mapping->start)
            continue;
        mapped_bytes -= mapping->size - mapping->inherited_size;
        mapping->size = mapping->inherited_size;
        if (mapping->size == 0)
            mapping->start = 0;
    }
}

struct locking {
    bool fills; /* the pages too */
    long error;
};

/* Only the first of the two calls can fail for a reason that fails mlockall. */
static void lock_mapping(char *line, void *context)
{
    struct locking *locking = context;
    char *rest;
    uintptr_t start = strtoul(line, &rest, 16), size = strtoul(rest + 1, NULL, 16) - start;
    bool is_kernels = (intptr_t)start < 0;

    if (locking->error || is_kernels || mapping_at(start) ||
        (start >= (uintptr_t)__bss_start && start < (uintptr_t)_end))
        return;
    locking->error = KERNEL_CALL(SYS_mlock2, start, size, MLOCK_ONFAULT);
    if (!locking->error && locking->fills)
        KERNEL_CALL(SYS_mlock, start, size);
}

int memory_lock_all(int flags)
{
    struct locking locking = { .fills = !(flags & MCL_ONFAULT) };
    char buffer[MAPS_BUFFER_SIZE] = "";
    bool is_valid = !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));

    if (is_valid && (flags & MCL_CURRENT)) {
        KERNEL_CALL(SYS_munlockall);
        future_is_locked = false;
        if (proc_visit_mappings(buffer, lock_mapping, &locking) == 0)
            flags &= ~MCL_CURRENT;
        if (locking.error)
            KERNEL_CALL(SYS_munlockall);
        if (locking.error || !(flags & (MCL_CURRENT | MCL_FUTURE)))
            return (int)locking.error;
    }
    long result = KERNEL_CALL(SYS_mlockall, flags);
    if (result == 0)
        future_is_locked = flags & MCL_FUTURE;
    return (int)result;
}

void memory_note_unlocking(void)
{
    future_is_locked = false;
}
