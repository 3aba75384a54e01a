#include "preload/sources/descriptors.h"

#include <errno.h>
#include <sys/param.h>

#include "preload/base/guest.h"

/* The kernel's table reaches to the highest number in use, and every fork copies it. */
enum { HIGH_ENOUGH = 4096 };

/* Threads that start together would otherwise hold many low numbers at once. */
static spinlock lock;
static _Atomic size_t claimed;

static int move(struct counter_group *group, rlim_t lowest)
{
    for (size_t i = 0; i < group->open_count; i++) {
        long moved = KERNEL_CALL(SYS_fcntl, group->fds[i], F_DUPFD_CLOEXEC, lowest);

        if (moved < 0)
            return (int)moved;
        kernel_close(group->fds[i]);
        group->fds[i] = (int)moved;
        group->guard.fd = group->fds[0];
    }
    return 0;
}

/* A descriptor stays open when the limit falls below it. */
static int move_aside(struct counter_group *group)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return -errno;
    if (limit.rlim_cur < 2 * HIGH_ENOUGH && limit.rlim_cur < limit.rlim_max &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) == 0) {
        int result = move(group, limit.rlim_cur);

        setrlimit(RLIMIT_NOFILE, &limit);
        if (result == 0)
            return 0;
    }
    return move(group, MIN(limit.rlim_cur / 2, HIGH_ENOUGH));
}

int descriptors_open_group(struct counter_group *group, const struct counter_list *list)
{
    spinlock_take(&lock);
    int result = counter_group_open(group, list, GROUP_THREAD, 0);
    if (result == 0)
        result = move_aside(group);
    if (result)
        counter_group_close(group);
    spinlock_release(&lock);
    return result;
}

int descriptors_claim(size_t count, unsigned share)
{
    if (atomic_fetch_add(&claimed, count) + count <= soft_limit(RLIMIT_NOFILE) / share)
        return 0;
    descriptors_release(count);
    return -EMFILE;
}

void descriptors_release(size_t count)
{
    claimed -= count;
}

void descriptors_forget_parent(void)
{
    lock = false;
}
