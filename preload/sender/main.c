/* The library as a program: the sender of the folder that ENV_SENDER names. The runtime starts it
 * with all signals blocked, and with the folder's lock as its standard input. */
#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/wire/environment.h"
#include "preload/base/guest.h"
#include "preload/base/settings.h"
#include "preload/ledger/folder.h"
#include "preload/sender/sender.h"

enum { STALE_AFTER_S = 3600 };

/* mpirun and pipelines wait for every holder of the program's descriptors. */
static void close_programs_descriptors(void)
{
    DIR *descriptors = opendir("/proc/self/fd");

    if (!descriptors) {
        for (int fd = STDOUT_FILENO, limit = getdtablesize(); fd < limit; fd++)
            close(fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);

        if (fd > STDIN_FILENO && fd != dirfd(descriptors))
            close(fd);
    }
    closedir(descriptors);
}

static void raise_limit(int resource)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static void note_sigterm(UNUSED int signal_number)
{
    sender_got_sigterm = true;
}

/* A batch system's SIGTERM announces its SIGKILL. Other signals are meant for the program. */
static void watch_for_sigterm(void)
{
    sigset_t signals;

    sigaction(SIGTERM, &(struct sigaction){ .sa_handler = note_sigterm }, NULL);
    sigfillset(&signals);
    sigdelset(&signals, SIGTERM);
    sigprocmask(SIG_SETMASK, &signals, NULL);
}

static void leave_program_behind(void)
{
    cpu_set_t all_cpus;

    close_programs_descriptors();
    open("/dev/null", O_WRONLY);
    open("/dev/null", O_WRONLY);
    prctl(PR_SET_NAME, SENDER_PROCESS_NAME);
    /* The rank that started it may be bound to one core, which is not ours to take. */
    memset(&all_cpus, 0xff, sizeof(all_cpus));
    sched_setaffinity(0, sizeof(all_cpus), &all_cpus);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_AS);
    raise_limit(RLIMIT_FSIZE);
    mallopt(M_ARENA_MAX, 1);
    watch_for_sigterm();
}

/* The board goes last: until then, a process that wants to join waits for our lock on it. */
static void remove_folder(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, BOARD_FILE) != 0)
            unlinkat(fd, entry->d_name, 0);
    }
    unlinkat(fd, BOARD_FILE, 0);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static bool is_stale(int parent, const char *name)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;

    if (folder < 0)
        return false;
    bool stale = fstat(folder, &status) == 0 && time(NULL) - status.st_mtime > STALE_AFTER_S &&
                 !file_is_held(folder, BOARD_FILE) && !file_is_held(folder, SENDER_LOCK_FILE);
    close(folder);
    return stale;
}

/* Those of earlier runs, whose senders were killed with their jobs. */
static void remove_stale_folders(void)
{
    DIR *parent = opendir("..");

    if (!parent)
        return;
    for (const struct dirent *entry; (entry = readdir(parent));) {
        if (text_starts_with(entry->d_name, OWN_FOLDER_PREFIX) &&
            is_stale(dirfd(parent), entry->d_name))
            remove_folder(dirfd(parent), entry->d_name);
    }
    closedir(parent);
}

#if !__GLIBC_PREREQ(2, 34)
/* Until then, Scrt1.o calls these two, and glibc's own cannot be linked into a library. They would
 * run the constructors, which only prepare the measuring. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __libc_csu_init(void)
{
}

void __libc_csu_fini(void)
{
}
/* NOLINTEND(bugprone-reserved-identifier) */
#endif

int main(void)
{
    const char *path = getenv(ENV_SENDER);
    struct watched watched = { .folder = -1 };

    if (!path) {
        fputs("This is carm's runtime. Use it through: carm profile -- COMMAND\n", stderr);
        return EXIT_FAILURE;
    }
    leave_program_behind();
    settings_read();
    if (chdir(path) != 0)
        return EXIT_FAILURE;
    watched.folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    watched.keeps_files = strcmp(path, settings_value(ENV_LEDGER_DIR, "")) == 0;
    watched.board = board_file_open(watched.folder);
    if (!watched.board)
        return EXIT_FAILURE;
    if (!watched.keeps_files)
        remove_stale_folders();
    sender_run(&watched);
    if (!watched.keeps_files)
        remove_folder(AT_FDCWD, path);
    /* The sender's lock goes before the board's, so that the next process starts a new one. */
    close(STDIN_FILENO);
    _exit(EXIT_SUCCESS);
}
