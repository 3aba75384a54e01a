/* A preload that stands in for the kernel's PMU, under the real libpapi and libpfm4. Its counters
 * move only when a program calls fake_pmu_count, so it proves encoding, scheduling and arithmetic,
 * not what silicon counts. Software events go to the real kernel.
 *
 *   FAKE_PMU_TABLE     a file that holds the counters of all processes
 *   FAKE_PMU_COUNTERS  how many fit in a group; AMD's FLOP event takes two
 *   FAKE_PMU_WATCHDOG  one of those is taken, which only shows when a group is read
 *   FAKE_PMU_SHARED    groups that are not pinned get the counters half of the time
 *   FAKE_PMU_LIVE      a lone counter moves by itself, as it would over real code
 *   FAKE_PMU_UNPAIRED  AMD's FLOP event takes one counter, as before Linux 5.6
 *   FAKE_PMU_CUTS      pinned groups, as PAPI's are, read as PAPI 7.0.0's rdpmc does: in 48 bits
 *   FAKE_PMU_ERRNO     every open fails with this */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

enum { CAPACITY = 1024, AMD_FLOPS_EVENT = 0x03 };

static struct counter {
    _Atomic bool is_taken;
    _Atomic ino_t inode; /* of the memfd that is its descriptor; 0 while it is set up */
    uint64_t order;
    pid_t opener, target;
    size_t leader_index;
    struct perf_event_attr attributes;
    uint64_t enabled_since_ns; /* 0 while disabled */
    _Atomic uint64_t value;
} * counters;

static long setting(const char *name)
{
    const char *value = getenv(name);

    return value ? strtol(value, NULL, 10) : 0;
}

static bool map_table(void)
{
    const char *path = getenv("FAKE_PMU_TABLE");

    if (counters || !path)
        return counters;
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    if (ftruncate(fd, CAPACITY * sizeof(*counters)) != 0)
        abort();
    counters = mmap(NULL, CAPACITY * sizeof(*counters), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    NEXT(close)(fd);
    return true;
}

#define FOR_EACH(counter)                                                                          \
    for (struct counter * (counter) = counters; counters && (counter) < counters + CAPACITY;       \
         (counter)++)                                                                              \
        if ((counter)->inode)

__attribute__((constructor)) static void enable_on_exec(void)
{
    map_table();
    FOR_EACH (counter) {
        if (counter->attributes.enable_on_exec && counter->target == getpid() &&
            !counter->enabled_since_ns)
            counter->enabled_since_ns = monotonic_ns();
    }
}

static struct counter *find(int fd)
{
    struct stat status;
    int saved_errno = errno;
    bool is_memfd =
        counters && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && !status.st_nlink;

    errno = saved_errno;
    FOR_EACH (counter) {
        if (is_memfd && counter->inode == status.st_ino)
            return counter;
    }
    return NULL;
}

static struct counter *leader_of(const struct counter *counter)
{
    return &counters[counter->leader_index];
}

static long cost(const struct perf_event_attr *attributes)
{
    bool is_paired = attributes->type == PERF_TYPE_RAW && attributes->config > UINT8_MAX &&
                     (uint8_t)attributes->config == AMD_FLOPS_EVENT;

    return is_paired && !setting("FAKE_PMU_UNPAIRED") ? 2 : 1;
}

static long cost_of_group(const struct counter *leader)
{
    long sum = 0;

    FOR_EACH (counter)
        sum += leader_of(counter) == leader ? cost(&counter->attributes) : 0;
    return sum;
}

static long open_counter(const struct perf_event_attr *attributes, pid_t target, int leader_fd)
{
    struct counter *leader = leader_fd >= 0 ? find(leader_fd) : NULL, *counter = counters;
    struct stat status;

    errno = (int)setting("FAKE_PMU_ERRNO");
    if (!errno &&
        (leader ? cost_of_group(leader) : 0) + cost(attributes) > setting("FAKE_PMU_COUNTERS"))
        errno = EINVAL;
    int fd = errno ? -1 : memfd_create("counter", MFD_CLOEXEC);
    if (fd < 0)
        return -1;
    /* PAPI maps it, reads zeros, and so does without rdpmc. */
    if (ftruncate(fd, 1 << 16) != 0 || fstat(fd, &status) != 0)
        abort();
    while (atomic_exchange(&counter->is_taken, true))
        counter++;
    counter->order = monotonic_ns();
    counter->opener = getpid();
    counter->target = target ? target : gettid();
    counter->leader_index = (size_t)((leader ? leader : counter) - counters);
    counter->attributes = *attributes;
    counter->enabled_since_ns = attributes->disabled ? 0 : monotonic_ns();
    counter->value = 0;
    counter->inode = status.st_ino;
    return fd;
}

long syscall(long sysno, ...)
{
    long a[6];
    va_list arguments;

    va_start(arguments, sysno);
    for (size_t i = 0; i < 6; i++)
        a[i] = va_arg(arguments, long);
    va_end(arguments);
    if (sysno == SYS_perf_event_open &&
        ((struct perf_event_attr *)a[0])->type != PERF_TYPE_SOFTWARE && map_table())
        return open_counter((struct perf_event_attr *)a[0], (pid_t)a[1], (int)a[3]);
    return NEXT(syscall)(sysno, a[0], a[1], a[2], a[3], a[4], a[5]);
}

int ioctl(int fd, unsigned long request, ...)
{
    struct counter *counter = find(fd);
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (!counter)
        return NEXT(ioctl)(fd, request, argument);
    if (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE)
        counter->enabled_since_ns = request == PERF_EVENT_IOC_ENABLE ? monotonic_ns() : 0;
    if (request == PERF_EVENT_IOC_ENABLE && setting("FAKE_PMU_LIVE") &&
        !counter->attributes.pinned && cost_of_group(counter) == cost(&counter->attributes))
        counter->value += 1000000;
    if (request == PERF_EVENT_IOC_RESET)
        counter->value = 0;
    if (request == PERF_EVENT_IOC_ID)
        *(uint64_t *)argument = counter->inode;
    return 0;
}

static const struct counter *next_member(const struct counter *leader, const struct counter *after)
{
    const struct counter *next = NULL;

    FOR_EACH (counter) {
        if (leader_of(counter) == leader && (!after || counter->order > after->order) &&
            (!next || counter->order < next->order))
            next = counter;
    }
    return next;
}

static uint64_t value_of(const struct counter *counter)
{
    bool is_cut = setting("FAKE_PMU_CUTS") && leader_of(counter)->attributes.pinned;

    return is_cut ? (uint64_t)((int64_t)(counter->value << 16) >> 16) : counter->value;
}

static ssize_t read_counter(const struct counter *counter, uint64_t *words)
{
    const struct counter *leader = leader_of(counter);
    uint64_t format = counter->attributes.read_format;
    bool fits =
        cost_of_group(leader) + setting("FAKE_PMU_WATCHDOG") <= setting("FAKE_PMU_COUNTERS");
    uint64_t share = setting("FAKE_PMU_SHARED") && !leader->attributes.pinned ? 2 : 1;
    uint64_t enabled_ns =
        leader->enabled_since_ns ? (monotonic_ns() - leader->enabled_since_ns) & ~1UL : 0;
    uint64_t *word = words;

    if (!fits && leader->attributes.pinned)
        return 0;
    *word++ = format & PERF_FORMAT_GROUP ? 0 : fits * value_of(counter) / share;
    if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        *word++ = enabled_ns;
    if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        *word++ = fits * enabled_ns / share;
    for (const struct counter *member = NULL;
         (format & PERF_FORMAT_GROUP) && (member = next_member(leader, member)); words[0]++)
        *word++ = fits * value_of(member) / share;
    return (char *)word - (char *)words;
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    const struct counter *counter = find(fd);

    return counter ? read_counter(counter, buf) : NEXT(read)(fd, buf, nbytes);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): what a fortified build calls. */
ssize_t __read_chk(int fd, void *buf, size_t nbytes, size_t room)
{
    (void)room;
    return read(fd, buf, nbytes);
}

int close(int fd)
{
    struct counter *counter = find(fd);

    if (counter && counter->opener == getpid()) {
        counter->inode = 0;
        counter->is_taken = false;
    }
    return NEXT(close)(fd);
}

/* Adds to the calling thread's counters whose unit mask has all the bits of `umask`. */
void fake_pmu_count(uint8_t event, uint8_t umask, uint64_t count)
{
    FOR_EACH (counter) {
        uint64_t config = counter->attributes.config;

        if ((counter->attributes.inherit || counter->target == gettid()) &&
            counter->enabled_since_ns && leader_of(counter)->enabled_since_ns &&
            counter->attributes.type == PERF_TYPE_RAW && (uint8_t)config == event &&
            (config >> 8 & umask) == umask)
            counter->value += count;
    }
}
