#include "cli/bench/process/spawn.h"

#include <ctype.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"

#define BLANKS " \t\n\v\f\r"

static volatile sig_atomic_t received_signal;

static void note_signal(int number)
{
    received_signal = number;
}

void interrupt_watch(void)
{
    static const int watched[] = { SIGINT, SIGTERM, SIGHUP };

    for (size_t i = 0; i < ARRAY_LENGTH(watched); i++) {
        struct sigaction before;

        /* nohup is obeyed. A script's background job ignores SIGINT too, yet is sent it to stop. */
        sigaction(watched[i], NULL, &before);
        if (watched[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(watched[i], &(struct sigaction){ .sa_handler = note_signal }, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

int interrupt_signal(void)
{
    return received_signal;
}

pid_t spawn(char *const *arguments, const int descriptors[3])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t restored;
    pid_t pid;

    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; stream++) {
        if (descriptors[stream] >= 0)
            posix_spawn_file_actions_adddup2(&actions, descriptors[stream], stream);
    }
    int error = posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error ? -error : pid;
}

int spawn_wait(pid_t pid)
{
    int status;

    do {
        if (received_signal)
            kill(pid, SIGKILL);
        if (waitpid(pid, &status, 0) == pid)
            return status;
    } while (errno == EINTR);
    return -errno;
}

/* Whether `in` starts with a backslash that only protects the next character. */
static bool is_escape(const char *in, char quote)
{
    if (in[0] != '\\' || !in[1])
        return false;
    return !quote || (quote == '"' && strchr("\"\\", in[1]));
}

/* Copies the argument at `in` to `out`. Returns what follows it, or NULL if a quote stays open. */
static const char *copy_argument(const char *in, const char *binary, char *out)
{
    char quote = 0;

    while (*in && (quote || !isspace((unsigned char)*in))) {
        if (text_starts_with(in, BINARY_PLACEHOLDER)) {
            out = stpcpy(out, binary);
            in += strlen(BINARY_PLACEHOLDER);
        } else if (!quote && (*in == '\'' || *in == '"')) {
            quote = *in++;
        } else if (*in == quote) {
            quote = 0;
            in++;
        } else {
            if (is_escape(in, quote))
                in++;
            *out++ = *in++;
        }
    }
    *out = '\0';
    return quote ? NULL : in;
}

char **arguments_split(const char *line, const char *binary)
{
    size_t length = strlen(line), count = 0;
    size_t most_bytes = length + length / strlen(BINARY_PLACEHOLDER) * strlen(binary) + 1;
    char **arguments = calloc(length + 1, sizeof(*arguments));

    if (!arguments)
        return NULL;
    for (line += strspn(line, BLANKS); *line; line += strspn(line, BLANKS)) {
        char *argument = malloc(most_bytes);

        arguments[count++] = argument;
        line = argument ? copy_argument(line, binary, argument) : NULL;
        if (!line) {
            arguments_free(arguments);
            return NULL;
        }
    }
    return arguments;
}

void arguments_free(char **arguments)
{
    for (size_t i = 0; arguments && arguments[i]; i++)
        free(arguments[i]);
    free(arguments);
}
