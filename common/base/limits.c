#include "common/base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

static const int raised[RAISED_LIMIT_COUNT] = { RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_AS,
                                                RLIMIT_DATA };

void limits_raise(struct saved_limits *saved)
{
    for (size_t i = 0; i < RAISED_LIMIT_COUNT; i++) {
        struct rlimit limit;

        getrlimit(raised[i], &limit);
        if (saved)
            saved->limits[i] = limit;
        setrlimit(raised[i], &(struct rlimit){ limit.rlim_max, limit.rlim_max });
    }
}

void limits_restore(const struct saved_limits *saved)
{
    for (size_t i = 0; i < RAISED_LIMIT_COUNT; i++)
        setrlimit(raised[i], &saved->limits[i]);
}

static rlim_t soft_limit(int resource)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/* Only the kernel knows how many processes the user has, and who is exempt. One fork under a limit
 * that is lower by the others asks it, without taking that many from the user. */
static bool has_room_for_processes(unsigned count)
{
    struct rlimit limit;

    if (count == 0 || getrlimit(RLIMIT_NPROC, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return true;
    rlim_t lower = limit.rlim_cur < count ? 0 : limit.rlim_cur - (count - 1);
    setrlimit(RLIMIT_NPROC, &(struct rlimit){ lower, limit.rlim_max });
    pid_t pid = fork();
    if (pid == 0)
        _exit(0);
    bool has_room = pid > 0 || errno != EAGAIN;
    setrlimit(RLIMIT_NPROC, &limit);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return has_room;
}

static bool has_room_for_descriptors(unsigned count)
{
    unsigned unused = 0;

    /* The highest numbers are the last to be taken. */
    for (int fd = (int)MIN(soft_limit(RLIMIT_NOFILE), INT_MAX) - 1; unused < count && fd >= 0; fd--)
        unused += fcntl(fd, F_GETFD) < 0;
    return unused == count;
}

static size_t thread_stack_size(void)
{
    pthread_attr_t attributes;
    size_t size = 0;

    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
}

/* Any mapping counts as address space, and one that can be written counts as data too. */
static bool has_room_for_mapping(int resource, size_t size, int protection)
{
    if (size == 0 || soft_limit(resource) == RLIM_INFINITY)
        return true;
    void *trial = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (trial == MAP_FAILED)
        return false;
    munmap(trial, size);
    return true;
}

const char *limits_find_shortage(struct needs needs)
{
    size_t bytes = (needs.megabytes << 20) + needs.threads * thread_stack_size();

    if (!has_room_for_processes(needs.processes + needs.threads))
        return "ulimit -u";
    if (!has_room_for_descriptors(needs.descriptors))
        return "ulimit -n";
    if (!has_room_for_mapping(RLIMIT_AS, bytes, PROT_NONE))
        return "ulimit -v";
    if (!has_room_for_mapping(RLIMIT_DATA, bytes, PROT_READ | PROT_WRITE))
        return "ulimit -d";
    return NULL;
}
