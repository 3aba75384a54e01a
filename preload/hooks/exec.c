/* The ways to start a program. libc's call each other behind the hooks, so each needs its own. */
#include <alloca.h>
#include <errno.h>
#include <paths.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/base/proc.h"
#include "preload/code/executable.h"
#include "preload/hooks/hooks.h"
#include "preload/process/children.h"

/* NOLINTNEXTLINE(readability-redundant-declaration): older headers lack it. */
int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags);

DEFINE_NEXT(execve)
DEFINE_NEXT(execveat)
DEFINE_NEXT(execvpe)
DEFINE_NEXT(fexecve)
DEFINE_NEXT(posix_spawn)
DEFINE_NEXT(posix_spawnp)
DEFINE_NEXT(system)
DEFINE_NEXT(popen)

struct exec_call {
    __typeof__(execve) *function; /* NULL for fexecve */
    const char *file;
    int fd;
    char *const *words;
};

static int call_exec(char *const *environment, void *context)
{
    const struct exec_call *call = context;

    if (call->function)
        call->function(call->file, call->words, environment);
    else
        next_fexecve()(call->fd, call->words, environment);
    return -errno;
}

static int exec_file(const char *file, bool is_searched_for, char *const *words,
                     char *const *environment)
{
    const struct child_program program = { file, is_searched_for, true, environment };
    struct exec_call call = { is_searched_for ? next_execvpe() : next_execve(), file, -1, words };

    children_start(&program, call_exec, &call);
    return -1;
}

HOOK int execve(const char *path, char *const argv[], char *const envp[])
{
    return exec_file(path, false, argv, envp);
}

HOOK int execv(const char *path, char *const argv[])
{
    return exec_file(path, false, argv, environ);
}

HOOK int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return exec_file(file, true, argv, envp);
}

HOOK int execvp(const char *file, char *const argv[])
{
    return exec_file(file, true, argv, environ);
}

HOOK int fexecve(int fd, char *const argv[], char *const envp[])
{
    char path[EXECUTABLE_PATH_SIZE];

    executable_path_at(fd, "", path);
    children_start(&(struct child_program){ path, false, true, envp }, call_exec,
                   &(struct exec_call){ NULL, path, fd, argv });
    return -1;
}

struct exec_at_call {
    int folder;
    const char *file;
    char *const *words;
    int flags;
};

static int call_exec_at(char *const *environment, void *context)
{
    const struct exec_at_call *call = context;

    next_execveat()(call->folder, call->file, call->words, environment, call->flags);
    return -errno;
}

HOOK int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    struct exec_at_call call = { fd, path, argv, flags };
    char file[EXECUTABLE_PATH_SIZE];

    executable_path_at(fd, path, file);
    children_start(&(struct child_program){ file, false, true, envp }, call_exec_at, &call);
    return -1;
}

enum list_kind { LIST_ALONE, LIST_SEARCHED_FOR, LIST_AND_ENVIRONMENT };

static int exec_list(const char *file, enum list_kind kind, const char *first, va_list *rest)
{
    size_t count = 1;
    va_list counted;

    va_copy(counted, *rest);
    while (va_arg(counted, char *))
        count++;
    va_end(counted);
    char **words = alloca((count + 1) * sizeof(*words));
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(*rest, char *);
    return exec_file(file, kind == LIST_SEARCHED_FOR, words,
                     kind == LIST_AND_ENVIRONMENT ? va_arg(*rest, char **) : environ);
}

HOOK int execl(const char *path, const char *arg, ...)
{
    va_list rest;

    va_start(rest, arg);
    int result = exec_list(path, LIST_ALONE, arg, &rest);
    va_end(rest);
    return result;
}

HOOK int execlp(const char *file, const char *arg, ...)
{
    va_list rest;

    va_start(rest, arg);
    int result = exec_list(file, LIST_SEARCHED_FOR, arg, &rest);
    va_end(rest);
    return result;
}

HOOK int execle(const char *path, const char *arg, ...)
{
    va_list rest;

    va_start(rest, arg);
    int result = exec_list(path, LIST_AND_ENVIRONMENT, arg, &rest);
    va_end(rest);
    return result;
}

struct spawn_call {
    __typeof__(posix_spawn) *function;
    pid_t *child;
    const char *file;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    char *const *words;
    int error;
};

static int call_spawn(char *const *environment, void *context)
{
    struct spawn_call *call = context;

    call->error = call->function(call->child, call->file, call->actions, call->attributes,
                                 call->words, environment);
    return -call->error;
}

/* NOLINTBEGIN(readability-non-const-parameter): libc's own types. */
HOOK int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                     const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    struct spawn_call call = { next_posix_spawn(), pid, path, file_actions, attrp, argv, 0 };

    children_start(&(struct child_program){ path, false, false, envp }, call_spawn, &call);
    return call.error;
}

HOOK int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *file_actions,
                      const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    struct spawn_call call = { next_posix_spawnp(), pid, file, file_actions, attrp, argv, 0 };

    children_start(&(struct child_program){ file, true, false, envp }, call_spawn, &call);
    return call.error;
}
/* NOLINTEND(readability-non-const-parameter) */

struct shell_call {
    const char *command;
    const char *modes; /* NULL for system */
    int status;
    FILE *pipe;
};

/* These two take the process's own environment, which only a lone thread can swap unnoticed. */
static int call_shell(char *const *environment, void *context)
{
    struct shell_call *call = context;
    char **own_environment = environ;
    bool swaps = environment != environ && !proc_has_other_threads();

    if (swaps)
        environ = (char **)environment;
    else if (environment != environ && call->command)
        children_note_unfollowed(call->command,
                                 "a program with threads emptied its environment, and then called "
                                 "system or popen; keep LD_PRELOAD and the CARM_ variables");
    if (call->modes)
        call->pipe = next_popen()(call->command, call->modes);
    else
        call->status = next_system()(call->command);
    if (swaps)
        environ = own_environment;
    return 0;
}

HOOK int system(const char *command)
{
    struct shell_call call = { .command = command };

    children_start(&(struct child_program){ .file = _PATH_BSHELL, .environment = environ },
                   call_shell, &call);
    return call.status;
}

HOOK FILE *popen(const char *command, const char *modes)
{
    struct shell_call call = { .command = command, .modes = modes };

    children_start(&(struct child_program){ .file = _PATH_BSHELL, .environment = environ },
                   call_shell, &call);
    return call.pipe;
}
