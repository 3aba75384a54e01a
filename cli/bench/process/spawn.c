#include "cli/bench/process/spawn.h"

#include <ctype.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"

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

pid_t spawn(char *const *words, const int descriptors[3])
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
    int error = posix_spawnp(&pid, words[0], &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error ? -error : pid;
}

int spawn_wait(pid_t pid)
{
    int status = -1;

    do {
        if (received_signal)
            kill(pid, SIGKILL);
    } while (waitpid(pid, &status, 0) < 0 && errno == EINTR);
    return status;
}

/* Copies the word at `in` to `out`. Returns what follows it, or NULL if a quote stays open. */
static const char *copy_word(const char *in, const char *binary, char *out)
{
    char quote = 0;

    while (*in && (quote || !isspace((unsigned char)*in))) {
        if (text_starts_with(in, BINARY_MARK)) {
            out = stpcpy(out, binary);
            in += strlen(BINARY_MARK);
        } else if (quote ? *in == quote : *in == '\'' || *in == '"') {
            quote = quote ? 0 : *in;
            in++;
        } else {
            in += *in == '\\' && in[1] && (!quote || (quote == '"' && strchr("\"\\", in[1])));
            *out++ = *in++;
        }
    }
    *out = '\0';
    return quote ? NULL : in;
}

char **words_split(const char *line, const char *binary)
{
    size_t length = strlen(line), count = 0;
    size_t word_size = length + length / strlen(BINARY_MARK) * strlen(binary) + 1;
    char **words = calloc(length + 1, sizeof(*words));

    while (words && *(line += strspn(line, " \t\n\v\f\r"))) {
        char *word = words[count++] = malloc(word_size);

        if (!word || !(line = copy_word(line, binary, word))) {
            int error = word ? EINVAL : ENOMEM;

            words_free(words);
            errno = error;
            return NULL;
        }
    }
    return words;
}

void words_free(char **words)
{
    for (size_t i = 0; words && words[i]; i++)
        free(words[i]);
    free(words);
}
