#include "preload/sender/last_thread.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/gate.h"
#include "preload/host/own_threads.h"
#include "preload/sender/sender.h"

enum { POLL_PERIOD_US = 10000 };

static pthread_key_t main_key;
static bool has_main_key;
static _Atomic bool main_has_left, is_guarded;
static sigset_t main_signal_mask;

static void *wait_for_last_thread(void *unused)
{
    /* The folder has a link for each thread, and two more. The main thread stays as a zombie. */
    enum { NOT_THE_PROGRAMS = 2 + 1 + 1 };
    struct stat tasks;
    pthread_t sender;

    (void)unused;
    pthread_setname_np(pthread_self(), "carm-exit");
    while (sender_thread(&sender) && stat("/proc/self/task", &tasks) == 0) {
        if (tasks.st_nlink <= NOT_THE_PROGRAMS + sender_thread_count()) {
            pthread_sigmask(SIG_SETMASK, &main_signal_mask, NULL);
            exit(EXIT_SUCCESS);
        }
        usleep(POLL_PERIOD_US);
    }
    sender_stop();
    return NULL;
}

void last_thread_guard(void)
{
    pthread_t thread;

    if (main_has_left && sender_thread(&thread) && !atomic_exchange(&is_guarded, true) &&
        !own_thread_start(&thread, wait_for_last_thread))
        sender_stop();
}

static void note_that_main_leaves(const char *unused, size_t unused_length)
{
    (void)unused;
    (void)unused_length;
    pthread_sigmask(SIG_SETMASK, NULL, &main_signal_mask);
    main_has_left = true;
    last_thread_guard();
}

static void on_main_exit(void *unused)
{
    (void)unused;
    gate_call(note_that_main_leaves, NULL, 0);
}

void last_thread_watch_main(void)
{
    main_has_left = is_guarded = false;
    has_main_key = has_main_key || pthread_key_create(&main_key, on_main_exit) == 0;
    if (has_main_key)
        pthread_setspecific(main_key, &main_key);
}
