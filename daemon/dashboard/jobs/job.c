#include "daemon/dashboard/jobs/job.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "common/base/random.h"
#include "daemon/dashboard/jobs/transcript.h"

#define GRACE_NS (3 * NS_PER_S)

enum { CHECK_MS = 50, EXIT_SIGNAL_BASE = 128, READS_AT_END_MAX = 64 };

struct job {
    char id[17];
    char *command;
    pid_t pid; /* also its process group */
    int output;
    pthread_t follower;
    uint64_t started_ns;
    pthread_mutex_t lock; /* guards the rest */
    uint64_t cancelled_ns, ended_ns;
    int exit_status;
    struct transcript transcript;
};

/* Returns how many bytes there were to read. */
static size_t read_output(struct job *job)
{
    char bytes[16384];
    ssize_t size = read(job->output, bytes, sizeof(bytes));

    if (size <= 0)
        return 0;
    pthread_mutex_lock(&job->lock);
    transcript_add(&job->transcript, bytes, (size_t)size);
    pthread_mutex_unlock(&job->lock);
    return (size_t)size;
}

/* Leaves the process unreaped, so that its number cannot pass to another group meanwhile. */
static bool has_exited(const struct job *job, siginfo_t *ending)
{
    *ending = (siginfo_t){ 0 };
    return waitid(P_PID, (id_t)job->pid, ending, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           ending->si_pid != 0;
}

static void *follow(void *argument)
{
    struct job *job = argument;
    struct pollfd output = { .fd = job->output, .events = POLLIN };
    siginfo_t ending;

    while (!has_exited(job, &ending)) {
        if (poll(&output, 1, CHECK_MS) > 0 && read_output(job) == 0)
            output.fd = -1;
        pthread_mutex_lock(&job->lock);
        if (job->cancelled_ns && monotonic_ns() > job->cancelled_ns + GRACE_NS)
            kill(-job->pid, SIGKILL);
        pthread_mutex_unlock(&job->lock);
    }
    /* A process that the job left behind may write for ever. */
    for (int reads = 0; reads < READS_AT_END_MAX; reads++) {
        if (read_output(job) == 0)
            break;
    }
    pthread_mutex_lock(&job->lock);
    if (job->cancelled_ns)
        kill(-job->pid, SIGKILL);
    waitpid(job->pid, NULL, 0);
    job->exit_status = ending.si_status + (ending.si_code == CLD_EXITED ? 0 : EXIT_SIGNAL_BASE);
    job->ended_ns = monotonic_ns();
    pthread_mutex_unlock(&job->lock);
    return NULL;
}

/* carmd blocks and ignores signals, which a program must not inherit. Returns 0 or -errno. */
static int spawn(struct job *job, char *const *arguments, int output)
{
    posix_spawn_file_actions_t streams;
    posix_spawnattr_t attributes;
    sigset_t none, all;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int error = posix_spawn(&job->pid, arguments[0], &streams, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&streams);
    posix_spawnattr_destroy(&attributes);
    return -error;
}

/* Returns 0, or -errno with nothing running. */
static int spawn_and_follow(struct job *job, char *const *arguments)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return -errno;
    job->output = ends[0];
    fcntl(job->output, F_SETFL, O_NONBLOCK);
    int result = spawn(job, arguments, ends[1]);
    close(ends[1]);
    if (result)
        goto fail;
    result = -pthread_create(&job->follower, NULL, follow, job);
    if (result == 0)
        return 0;
    kill(-job->pid, SIGKILL);
    waitpid(job->pid, NULL, 0);
fail:
    close(job->output);
    return result;
}

struct job *job_start(const struct arguments *arguments)
{
    struct job *job = calloc(1, sizeof(*job));

    if (!job)
        return NULL;
    snprintf(job->id, sizeof(job->id), "%016" PRIx64, random_id());
    pthread_mutex_init(&job->lock, NULL);
    job->command = arguments_quote(arguments);
    job->started_ns = monotonic_ns();
    int result = job->command ? spawn_and_follow(job, arguments->items) : -ENOMEM;
    if (result == 0)
        return job;
    free(job->command);
    free(job);
    errno = -result;
    return NULL;
}

void job_free(struct job *job)
{
    if (!job)
        return;
    job_cancel(job);
    pthread_join(job->follower, NULL);
    close(job->output);
    free(job->command);
    free(job);
}

bool job_is_running(struct job *job)
{
    if (!job)
        return false;
    pthread_mutex_lock(&job->lock);
    bool is_running = job->ended_ns == 0;
    pthread_mutex_unlock(&job->lock);
    return is_running;
}

void job_cancel(struct job *job)
{
    pthread_mutex_lock(&job->lock);
    if (!job->ended_ns && !job->cancelled_ns) {
        job->cancelled_ns = monotonic_ns();
        kill(-job->pid, SIGTERM);
    }
    pthread_mutex_unlock(&job->lock);
}

static const char *state_name(const struct job *job)
{
    if (!job->ended_ns)
        return "running";
    if (job->cancelled_ns)
        return "cancelled";
    return job->exit_status ? "failed" : "succeeded";
}

json_object *job_to_json(struct job *job, const char *id, uint64_t offset)
{
    json_object *object = json_object_new_object();

    pthread_mutex_lock(&job->lock);
    json_put_text(object, "id", job->id);
    json_put_text(object, "command", job->command);
    json_put_text(object, "state", state_name(job));
    if (job->ended_ns)
        json_put_count(object, "exit_status", (uint64_t)job->exit_status);
    json_put_real(object, "elapsed_s",
                  (double)((job->ended_ns ?: monotonic_ns()) - job->started_ns) / NS_PER_S);
    transcript_put(&job->transcript, id && strcmp(id, job->id) == 0 ? offset : 0, job->ended_ns,
                   object);
    pthread_mutex_unlock(&job->lock);
    return object;
}
