#include "daemon/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/text.h"
#include "common/console/log.h"
#include "common/wire/endpoint.h"
#include "common/wire/message.h"

enum { LINGER_MS = 1000, BACKLOG = 4096 };

/* Each peer takes a descriptor, and libzmq aborts when an ipc listener runs out of them. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* zmq_bind replaces whatever is at the path, a live socket or a user's file alike. */
static int claim_path(struct listener *listener)
{
    struct stat status;

    if (lstat(listener->path, &status) == 0 && !S_ISSOCK(status.st_mode)) {
        log_error("cannot listen at %s: a file is there", listener->path);
        return -1;
    }
    listener->lock_path = text_format("%s.lock", listener->path);
    int lock = listener->lock_path
                   ? open(listener->lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)
                   : -1;
    if (lock < 0) {
        log_error("cannot listen at %s: %s", listener->path, strerror(errno));
        return -1;
    }
    if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        log_error("another carmd already listens at %s", listener->path);
        close(lock);
        return -1;
    }
    listener->lock = lock;
    return 0;
}

static int bind_socket(struct listener *listener, const char *endpoint)
{
    const int64_t largest_message = MESSAGE_TO_COLLECTOR_MAX;
    const int linger = LINGER_MS, backlog = BACKLOG;

    listener->context = zmq_ctx_new();
    listener->socket = zmq_socket(listener->context, ZMQ_ROUTER);
    zmq_setsockopt(listener->socket, ZMQ_MAXMSGSIZE, &largest_message, sizeof(largest_message));
    zmq_setsockopt(listener->socket, ZMQ_LINGER, &linger, sizeof(linger));
    zmq_setsockopt(listener->socket, ZMQ_BACKLOG, &backlog, sizeof(backlog));

    mode_t mask = umask(S_IRWXG | S_IRWXO);
    int result = zmq_bind(listener->socket, endpoint);
    umask(mask);
    if (result != 0)
        log_error("cannot listen at %s: %s", listener->path, zmq_strerror(errno));
    return result;
}

int listener_open(struct listener *listener, const char *endpoint)
{
    *listener = (struct listener){ .path = endpoint_path(endpoint), .lock = -1 };
    if (!listener->path)
        return -1;
    raise_descriptor_limit();
    if (claim_path(listener) == 0 && bind_socket(listener, endpoint) == 0)
        return 0;
    log_hint("choose another endpoint with --listen");
    return -1;
}

void listener_close(struct listener *listener)
{
    if (listener->socket)
        zmq_close(listener->socket);
    if (listener->context)
        zmq_ctx_term(listener->context);
    if (listener->lock >= 0) {
        unlink(listener->path);
        unlink(listener->lock_path);
        close(listener->lock);
    }
    free(listener->lock_path);
}
