#include "daemon/collector/symbols/lookup.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/frames.h"

enum { DEFAULT_TIMEOUT_S = 30, TIMEOUT_MAX_S = 24 * 3600 };

unsigned lookup_timeout_s(void)
{
    long seconds = strtol(getenv(ENV_LOOKUP_TIMEOUT) ?: "", NULL, 10);

    return seconds > 0 ? (unsigned)MIN(seconds, TIMEOUT_MAX_S) : DEFAULT_TIMEOUT_S;
}

/* The link in /proc leads to the running program even if its file has been replaced. The child
 * inherits carmd's blocked signals, so Ctrl-C does not cost the runs their names. */
static int start(struct lookup_process *process)
{
    char *const arguments[] = { "carmd", LOOKUP_FLAG, NULL };
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -errno;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    /* A private collector's stdout is its launcher's sign that it lives. */
    if (error == 0)
        error = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    if (error == 0)
        error = posix_spawn(&pid, "/proc/self/exe", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return -error;
    }
    *process = (struct lookup_process){ .pid = pid, .socket = ends[0] };
    return 0;
}

void lookup_process_stop(struct lookup_process *process)
{
    if (!process->pid)
        return;
    kill(process->pid, SIGKILL);
    close(process->socket);
    TEMP_FAILURE_RETRY(waitpid(process->pid, NULL, 0));
    *process = (struct lookup_process){ 0 };
}

/* `option` is SO_SNDTIMEO or SO_RCVTIMEO, to which 0 would mean no limit. */
static void set_deadline(int socket, int option, uint64_t deadline_ns)
{
    long left_ms = MAX(milliseconds_until(deadline_ns), 1);
    const struct timeval timeout = { .tv_sec = left_ms / 1000, .tv_usec = left_ms % 1000 * 1000 };

    setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof(timeout));
}

/* Takes the answers of one frame, and moves `next` past their lookups. */
static int receive_texts(int socket, const struct lookup **next, const struct lookup *end)
{
    void *bytes;
    size_t size;
    int error = frame_receive(socket, &bytes, &size);

    if (error)
        return error;
    for (size_t done = 0; done < size && *next < end; ++*next) {
        size_t length = strnlen((const char *)bytes + done, size - done);

        if (length)
            *(*next)->result = strndup((const char *)bytes + done, length);
        done += length + 1;
    }
    free(bytes);
    return 0;
}

static int receive_outcome(int socket, int *outcome)
{
    void *bytes;
    size_t size;
    int error = frame_receive(socket, &bytes, &size);

    if (error)
        return error;
    memcpy(outcome, bytes, MIN(size, sizeof(*outcome)));
    free(bytes);
    return 0;
}

/* Returns 0 with what the child says of the file in `outcome`, or the socket's -errno. */
static int exchange(int socket, const struct lookup_file *file, const struct lookup *lookups,
                    size_t count, int *outcome)
{
    uint64_t deadline_ns = monotonic_ns() + lookup_timeout_s() * NS_PER_S;

    set_deadline(socket, SO_SNDTIMEO, deadline_ns);
    int error = frame_send(socket, file, sizeof(*file));
    if (error)
        return error;
    error = frame_send(socket, lookups, count * sizeof(*lookups));
    for (const struct lookup *next = lookups; error == 0 && next < lookups + count;) {
        set_deadline(socket, SO_RCVTIMEO, deadline_ns);
        error = receive_texts(socket, &next, lookups + count);
    }
    if (error)
        return error;
    return receive_outcome(socket, outcome);
}

int lookup_process_ask(struct lookup_process *process, const struct lookup_file *file,
                       const struct lookup *lookups, size_t count)
{
    int outcome = 0;
    int error = process->pid ? 0 : start(process);

    if (error)
        return error;
    error = exchange(process->socket, file, lookups, count, &outcome);
    if (error == 0)
        return outcome;
    lookup_process_stop(process);
    return error == -ETIMEDOUT || error == -EAGAIN ? -ETIMEDOUT : -ECHILD;
}
