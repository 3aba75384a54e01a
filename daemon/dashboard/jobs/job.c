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
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "common/base/random.h"
#include "common/wire/environment.h"
#include "daemon/dashboard/jobs/descendants.h"
#include "daemon/dashboard/jobs/transcript.h"

/* After a cancel, how long the job's programs get to end, and carm to store their results. When
 * carmd itself is ending there is no collector to wait for. */
#define GRACE_NS (3 * NS_PER_S)
#define STORING_NS (120 * NS_PER_S)
#define LAST_STORING_NS (5 * NS_PER_S)

enum { CHECK_MS = 50, EXIT_SIGNAL_BASE = 128, READS_AT_END_MAX = 256 };
enum { TERMINAL_ROWS = 24, TERMINAL_COLUMNS = 120 };

struct job {
    char id[17];
    char *command;
    pid_t pid; /* also its process group */
    int output;
    pthread_t follower;
    uint64_t started_ns;
    struct descendants descendants; /* the follower's; known only after a cancel */
    bool was_asked_to_end;          /* the follower's until the job has ended */
    pthread_mutex_t lock;           /* guards the rest */
    uint64_t cancelled_ns, ended_ns;
    uint64_t deadline_ns; /* for carm itself, once it is cancelled */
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

/* Takes the next step of a cancel, if there is one. */
static void press_to_end(struct job *job)
{
    pthread_mutex_lock(&job->lock);
    uint64_t cancelled_ns = job->cancelled_ns, deadline_ns = job->deadline_ns;
    pthread_mutex_unlock(&job->lock);

    if (!cancelled_ns)
        return;
    descendants_update(&job->descendants, job->pid);
    if (!job->was_asked_to_end) {
        kill(job->pid, SIGTERM);
        descendants_signal(&job->descendants, SIGTERM, SPARE_HELPERS);
        job->was_asked_to_end = true;
    } else if (monotonic_ns() > deadline_ns) {
        kill(job->pid, SIGKILL);
    } else if (monotonic_ns() > cancelled_ns + GRACE_NS) {
        descendants_signal(&job->descendants, SIGKILL, SPARE_HELPERS);
    }
}

/* One of them may start another just before it is killed. */
static void kill_the_rest(struct job *job)
{
    uint64_t give_up_ns = monotonic_ns() + GRACE_NS;

    descendants_update(&job->descendants, job->pid);
    while (job->descendants.count && monotonic_ns() < give_up_ns) {
        descendants_signal(&job->descendants, SIGKILL, SPARE_NONE);
        poll(NULL, 0, 1);
        descendants_update(&job->descendants, job->pid);
    }
}

static void *follow(void *argument)
{
    struct job *job = argument;
    struct pollfd output = { .fd = job->output, .events = POLLIN };
    uint64_t check_ns = 0;
    siginfo_t ending;

    while (!has_exited(job, &ending)) {
        if (poll(&output, 1, CHECK_MS) > 0 && read_output(job) == 0)
            output.fd = -1;
        if (milliseconds_until(check_ns) == 0) {
            press_to_end(job);
            check_ns = monotonic_ns() + CHECK_MS * NS_PER_MS;
        }
    }
    if (job->was_asked_to_end)
        kill_the_rest(job);
    descendants_clear(&job->descendants);
    /* A process that the job left behind may write for ever. */
    for (int reads = 0; reads < READS_AT_END_MAX; reads++) {
        if (read_output(job) == 0)
            break;
    }
    pthread_mutex_lock(&job->lock);
    waitpid(job->pid, NULL, 0);
    job->exit_status = ending.si_status + (ending.si_code == CLD_EXITED ? 0 : EXIT_SIGNAL_BASE);
    job->ended_ns = monotonic_ns();
    pthread_mutex_unlock(&job->lock);
    return NULL;
}

/* This process's variables, and the job's id. */
static int build_environment(const struct job *job, struct arguments *variables)
{
    char id[sizeof(ENV_JOB_ID "=") + sizeof(job->id)];

    snprintf(id, sizeof(id), ENV_JOB_ID "=%s", job->id);
    if (ARGUMENTS_ADD(variables, id))
        return -ENOMEM;
    return arguments_add(variables, (const char *const *)environ);
}

/* carmd blocks and ignores signals, which a program must not inherit. Returns 0 or -errno. */
static int spawn(struct job *job, char *const *arguments, char *const *variables, int output)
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
    int error = posix_spawn(&job->pid, arguments[0], &streams, &attributes, arguments, variables);
    posix_spawn_file_actions_destroy(&streams);
    posix_spawnattr_destroy(&attributes);
    return -error;
}

/* Sets the end to read and the one to write, as pipe does. Returns 0 or -ENOTTY. */
static int open_terminal(int ends[2])
{
    const struct winsize size = { .ws_row = TERMINAL_ROWS, .ws_col = TERMINAL_COLUMNS };
    char path[64];

    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0)
        return -ENOTTY;
    ends[1] = -1;
    if (unlockpt(ends[0]) == 0 && ptsname_r(ends[0], path, sizeof(path)) == 0 &&
        ioctl(ends[0], TIOCSWINSZ, &size) == 0)
        ends[1] = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (ends[1] >= 0)
        return 0;
    close(ends[0]);
    return -ENOTTY;
}

/* Returns 0, or -errno with nothing running. */
static int spawn_and_follow(struct job *job, const struct job_order *order)
{
    struct arguments variables = { 0 };
    int ends[2];

    /* Where there are no terminals, as in some containers, a pipe has to do. */
    bool has_terminal = order->wants_terminal && open_terminal(ends) == 0;
    if (!has_terminal && pipe2(ends, O_CLOEXEC) != 0)
        return -errno;
    job->output = ends[0];
    fcntl(job->output, F_SETFL, O_NONBLOCK);
    int result = build_environment(job, &variables);
    if (result == 0)
        result = spawn(job, order->arguments->items, variables.items, ends[1]);
    arguments_clear(&variables);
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

struct job *job_start(const struct job_order *order)
{
    struct job *job = calloc(1, sizeof(*job));

    if (!job)
        return NULL;
    snprintf(job->id, sizeof(job->id), "%016" PRIx64, random_id());
    pthread_mutex_init(&job->lock, NULL);
    job->command = arguments_quote(order->arguments);
    job->started_ns = monotonic_ns();
    int result = job->command ? spawn_and_follow(job, order) : -ENOMEM;
    if (result == 0)
        return job;
    free(job->command);
    free(job);
    errno = -result;
    return NULL;
}

static void cancel_within(struct job *job, uint64_t patience_ns)
{
    uint64_t now_ns = monotonic_ns();

    pthread_mutex_lock(&job->lock);
    if (!job->cancelled_ns) {
        job->cancelled_ns = now_ns;
        job->deadline_ns = UINT64_MAX;
    }
    job->deadline_ns = MIN(job->deadline_ns, now_ns + patience_ns);
    pthread_mutex_unlock(&job->lock);
}

void job_free(struct job *job)
{
    if (!job)
        return;
    cancel_within(job, LAST_STORING_NS);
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
    cancel_within(job, STORING_NS);
}

static const char *state_name(const struct job *job)
{
    if (!job->ended_ns)
        return "running";
    if (job->was_asked_to_end)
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
    if (job->cancelled_ns && !job->ended_ns)
        json_put_flag(object, "is_ending", true);
    if (job->ended_ns)
        json_put_count(object, "exit_status", (uint64_t)job->exit_status);
    json_put_real(object, "elapsed_s",
                  (double)((job->ended_ns ?: monotonic_ns()) - job->started_ns) / NS_PER_S);
    transcript_put(&job->transcript, id && strcmp(id, job->id) == 0 ? offset : 0, job->ended_ns,
                   object);
    pthread_mutex_unlock(&job->lock);
    return object;
}
