#include "preload/sources/descriptors.h"

#include <sys/param.h>

#include "preload/base/guest.h"

/* The kernel's table reaches to the highest number in use, and every fork copies it. */
enum { HIGH_ENOUGH = 4096 };

/* Threads that start together would otherwise hold many low numbers at once. */
static spinlock lock;
static _Atomic size_t claimed;

static bool move(struct counter_group *group, rlim_t lowest)
{
    for (size_t i = 0; i < group->open_count; i++) {
        long moved = KERNEL_CALL(SYS_fcntl, group->fds[i], F_DUPFD_CLOEXEC, lowest);

        if (moved < 0)
            return false;
        kernel_close(group->fds[i]);
        group->fds[i] = (int)moved;
        group->guard.fd = group->fds[0];
    }
    return true;
}

/* A descriptor stays open when the limit falls below it. */
static bool move_aside(struct counter_group *group)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return false;
    if (limit.rlim_cur < 2 * HIGH_ENOUGH && limit.rlim_cur < limit.rlim_max &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) == 0) {
        bool is_moved = move(group, limit.rlim_cur);

        setrlimit(RLIMIT_NOFILE, &limit);
        if (is_moved)
            return true;
    }
    return move(group, MIN(limit.rlim_cur / 2, HIGH_ENOUGH));
}

bool descriptors_open_group(struct counter_group *group, const struct counter_list *list)
{
    spinlock_take(&lock);
    bool is_open = counter_group_open(group, list, GROUP_THREAD, 0) == 0 && move_aside(group);
    if (!is_open)
        counter_group_close(group);
    spinlock_release(&lock);
    return is_open;
}

bool descriptors_claim(size_t count, unsigned share)
{
    if (atomic_fetch_add(&claimed, count) + count <= soft_limit(RLIMIT_NOFILE) / share)
        return true;
    descriptors_release(count);
    return false;
}

void descriptors_release(size_t count)
{
    claimed -= count;
}

void descriptors_forget_parent(void)
{
    lock = false;
}
