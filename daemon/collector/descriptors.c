#include "daemon/collector/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/wire/pace.h"

enum {
    RESERVE_MAX = 1024,
    /* libzmq takes 60 kB for each. Senders that report this seldom hang up in between. */
    NETWORK_PEERS_MAX = 3 * PACE_HANG_UP_MS * PACE_ROUNDS_PER_MS / 2,
    PAUSE_US = 1000,
};

/* A new descriptor has the lowest free number, so peers below these leave the rest free. Local
 * ones get more, as anyone on the network can open a connection. */
static long local_limit = LONG_MAX, network_limit = LONG_MAX;
static long reserve = RESERVE_MAX;
static atomic_int sharing_listener = -1;

void descriptors_set_aside(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) == 0)
        limit.rlim_cur = limit.rlim_max;
    long count = (long)MIN(limit.rlim_cur, INT_MAX);
    reserve = MIN(count / 4, RESERVE_MAX);
    local_limit = count - reserve;
    network_limit = MIN(local_limit - reserve / 2, NETWORK_PEERS_MAX);
}

unsigned descriptors_share_reserve(int listener)
{
    sharing_listener = listener;
    return (unsigned)reserve / 2;
}

static bool has_room_for_peer(int listener)
{
    int next_fd = fcntl(listener, F_DUPFD_CLOEXEC, 0), domain = AF_INET;

    if (next_fd < 0)
        return false;
    close(next_fd);
    getsockopt(listener, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){ sizeof(domain) });
    return next_fd < (domain == AF_UNIX ? local_limit : network_limit);
}

/* libzmq and libmicrohttpd call this in place of libc's, and take ECONNABORTED for a peer that gave
 * up. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int accept4(int listener, __SOCKADDR_ARG address,
                                                   socklen_t *size, int flags)
{
    if (listener == sharing_listener || has_room_for_peer(listener)) {
        long fd = syscall(SYS_accept4, listener, address, size, flags);

        if (fd >= 0 || errno != EMFILE)
            return (int)fd;
    }
    usleep(PAUSE_US);
    errno = ECONNABORTED;
    return -1; /* NOLINT(style): as libc does */
}
