#include "daemon/collector/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/digest.h"
#include "common/base/limits.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/jsonl.h"
#include "common/files/user_files.h"
#include "common/wire/user_key.h"
#include "daemon/collector/descriptors.h"

/* zmq_bind replaces whatever is at the path, a live socket or a user's file alike. */
static int claim_path(struct listener *listener)
{
    struct stat status;

    if (lstat(listener->path, &status) == 0 && !S_ISSOCK(status.st_mode))
        return -EEXIST;
    listener->lock_path = text_format("%s.lock", listener->path);
    if (!listener->lock_path)
        return -ENOMEM;
    int lock = open(listener->lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (lock < 0)
        return -errno;
    if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(lock);
        return -EBUSY;
    }
    listener->lock = lock;
    return 0;
}

static int bind_socket(struct listener *listener, const char *endpoint)
{
    listener->context = zmq_ctx_new();
    listener->socket = network_make_router(listener->context);

    mode_t mask = umask(S_IRWXG | S_IRWXO);
    int result = zmq_bind(listener->socket, endpoint) == 0 ? 0 : -errno;
    umask(mask);
    return result;
}

static int check_limits(void)
{
    const char *shortage =
        limits_find_shortage((struct needs){ .threads = 2, .descriptors = 20, .megabytes = 8 });

    if (!shortage)
        return 0;
    log_error("cannot listen: %s is too low for ZeroMQ", shortage);
    log_hint("raise that limit; carm profile needs no carmd, and works under it");
    return -EAGAIN;
}

int listener_open(struct listener *listener, const char *endpoint, const char *results_dir)
{
    *listener = (struct listener){ .path = endpoint_path(endpoint),
                                   .lock = -1,
                                   .results_dir = results_dir };
    if (!listener->path)
        return -EINVAL;
    descriptors_set_aside();
    int result = check_limits();
    if (result)
        return result;
    result = claim_path(listener);
    if (result == 0)
        result = bind_socket(listener, endpoint);
    if (result == 0)
        return 0;
    if (result == -EBUSY)
        log_error("another carmd already listens at %s", listener->path);
    else
        log_error("cannot listen at %s: %s", listener->path,
                  result == -EEXIST ? "a file is there" : zmq_strerror(-result));
    log_hint("choose another endpoint with --listen");
    return result;
}

static int open_as_service(struct listener *listener, const struct tcp_endpoint *where)
{
    char digest[17], name[48];
    struct key key;

    int result = user_key_load(&key, true);
    if (result)
        return result;
    digest_texts((const char *[]){ listener->results_dir, NULL }, digest, sizeof(digest));
    snprintf(name, sizeof(name), "collector-%s.json", digest);
    json_object *state = user_file_read(USER_STATE, name);
    if (!state)
        state = json_object_new_object();
    double last = json_get_number(state, "port");
    result = network_open(&listener->network, listener->context, where,
                          last >= 1 && last <= UINT16_MAX ? (unsigned)last : 0, &key);
    json_put_count(state, "port", listener->network.port);
    if (result == 0 && user_file_write(USER_STATE, name, state) != 0 && !where->port)
        log_warning("the port may change at the next start, as ~/.local/state/carm cannot be "
                    "written; name one in --listen");
    json_object_put(state);
    return result;
}

int listener_open_network(struct listener *listener, const char *endpoint, const struct key *key)
{
    struct tcp_endpoint where;
    struct key fresh;

    if (listener->network.socket)
        return 0;
    if (!listener->context)
        return -ENOTSOCK;
    int result = endpoint_parse_tcp(endpoint, &where);
    if (result)
        return result;
    if (key) {
        key_generate(&fresh);
        result = network_open(&listener->network, listener->context, &where, 0,
                              *key->hex ? key : &fresh);
    } else {
        result = open_as_service(listener, &where);
    }
    if (result == 0)
        log_info("other hosts report to %s", listener->network.addresses);
    return result;
}

void listener_close(struct listener *listener)
{
    network_close(&listener->network);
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
