/* Runs the user's command as a shell would, and passes signals on to it. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "common/base/limits.h"
#include "common/run/outcome.h"

/* A shell reports a death by signal n as this plus n. */
enum { SHELL_SIGNAL_BASE = 128 };

struct child {
    pid_t pid;        /* 0 while none runs */
    int events;       /* readable when child_handle_events has something to do */
    bool interrupted; /* a signal has asked carm to stop */
    int channel;      /* to a process that is held */
    sigset_t users_mask;
    struct sigaction users_child_action;
    struct saved_limits users_limits;
};

/* Takes over the signals, and adopts the command's orphans, for the rest of carm's life. Call it
 * before any thread starts. Logs a failure. */
int child_prepare(struct child *child, const struct saved_limits *users_limits);

/* Makes the process, and holds it before its exec. Logs a failure. */
int child_fork(struct child *child, char *const *command);

/* Lets it exec. Returns 0, or logs and returns the -errno of exec. */
int child_release(struct child *child, const char *program);

/* Ends it instead. */
void child_cancel(struct child *child);

/* Logs the cause and the remedy of an exec that failed with `error`, which is -errno. */
void explain_exec_error(const char *program, int error);

/* Reaps every child of carm that has ended. If the command is one of them, it sets child->pid to 0,
 * and fills in the status and the signal. */
void child_handle_events(struct child *child, struct run_ending *ending);

/* Signals the command and its descendants. */
void child_signal_tree(const struct child *child, int signal_number);

/* The signal of a Ctrl-C or Ctrl-\ that was pressed after the command had ended, or 0. */
int child_late_key(const struct child *child);

/* Ends carm by the signal, without a core dump. Returns only where the signal cannot end it, as in
 * a container's first process. */
void die_of_signal(int signal_number);
