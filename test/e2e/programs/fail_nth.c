/* Runs a command, and fails the Nth call of one kind that the runtime makes in PROGRAM or that a
 * sender makes. It sees the calls through a seccomp filter, and stays until every sender has ended.
 * With KILL_SENDERS=1 it kills those that outlive the command, as a batch system does.
 *
 * Usage: fail_nth KIND once|always N PROGRAM COMMAND...      (no call fails if N is 0)
 *
 * Descriptor 3 gets a line for each call of that kind: "passed" or "failed", who made it, and its
 * name. It exits as the command did, or with 77 if the kernel cannot do this. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/array.h"
#include "test/e2e/programs/failures.h"

enum { LOG_FD = 3, POPULATE_WRITE = 23, UNSUPPORTED = 77, BROKEN = 98 };

enum kind { NO_KIND, ALLOCATION, LIBRARY_ALLOCATION, WRITE };

/* A library's allocation is one that libc, the loader or libzmq makes in the sender. */
static const char *const kind_names[] = { "", "allocation", "library", "write" };

static const struct call {
    int number;
    int error;
    const char *name;
} calls[] = {
    { ASK_ABOUT_ALLOCATION, ENOMEM, "malloc" },
    { SYS_mmap, ENOMEM, "mmap" },
    { SYS_mremap, ENOMEM, "mremap" },
    { SYS_openat, ENOSPC, "create" },
    { SYS_mkdirat, ENOSPC, "mkdir" },
    { SYS_ftruncate, ENOSPC, "ftruncate" },
    { SYS_fallocate, ENOSPC, "fallocate" },
    { SYS_madvise, EFAULT, "populate" },
    { SYS_write, ENOSPC, "write" },
    { SYS_writev, ENOSPC, "write" },
    { SYS_pwrite64, ENOSPC, "write" },
    { SYS_sendto, ENOBUFS, "send" },
    { SYS_renameat2, ENOSPC, "rename" },
#ifdef SYS_mkdir
    { SYS_mkdir, ENOSPC, "mkdir" },
    { SYS_rename, ENOSPC, "rename" },
    { SYS_renameat, ENOSPC, "rename" },
#endif
};

static struct {
    enum kind kind;
    bool is_lasting, kills_senders;
    long nth;
    char program[PATH_MAX];
} plan;

static int listener;
static sem_t filter_is_installed;

static bool link_has(const char *link, const char *text)
{
    char target[PATH_MAX] = "";

    return readlink(link, target, sizeof(target) - 1) > 0 && strstr(target, text);
}

static bool executable_has(const struct seccomp_notif *request, const char *text)
{
    char link[64];

    snprintf(link, sizeof(link), "/proc/%u/exe", request->pid);
    return link_has(link, text);
}

static bool descriptor_has(const struct seccomp_notif *request, int argument, const char *text)
{
    char link[64];

    snprintf(link, sizeof(link), "/proc/%u/fd/%d", request->pid, (int)request->data.args[argument]);
    return link_has(link, text);
}

/* The counting engine makes the program's own mmap from this section. */
static bool is_in_programs_calls(const char *library, size_t offset)
{
    int fd = open(library, O_RDONLY | O_CLOEXEC);
    struct stat status;
    bool is_inside = false;

    if (fd < 0 || fstat(fd, &status) != 0)
        exit(BROKEN);
    char *file = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    const ElfW(Ehdr) *header = (const void *)file;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    const char *names = file + sections[header->e_shstrndx].sh_offset;
    for (size_t i = 0; i < header->e_shnum; i++) {
        if (strcmp(names + sections[i].sh_name, "carm_program_calls") == 0)
            is_inside = offset - sections[i].sh_offset < sections[i].sh_size;
    }
    munmap(file, (size_t)status.st_size);
    close(fd);
    return is_inside;
}

static bool comes_from_runtime(const struct seccomp_notif *request)
{
    unsigned long pc = request->data.instruction_pointer;
    char path[64], line[PATH_MAX + 128];
    bool is_runtimes = false;

    snprintf(path, sizeof(path), "/proc/%u/maps", request->pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    while (fgets(line, sizeof(line), maps)) {
        char *rest;
        unsigned long start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        unsigned long offset = strtoul(rest + strlen(" r-xp "), NULL, 16);

        line[strcspn(line, "\n")] = '\0';
        if (start <= pc && pc < end && strstr(line, "libcarm_preload"))
            is_runtimes = !is_in_programs_calls(strchr(line, '/'), pc - start + offset);
    }
    fclose(maps);
    return is_runtimes;
}

/* The program makes no file, and writes only to its standard output. */
static enum kind kind_of(const struct seccomp_notif *request, bool is_sender)
{
    const __u64 *arguments = request->data.args;

    switch (request->data.nr) {
    case ASK_ABOUT_ALLOCATION:
        return arguments[0] ? ALLOCATION : LIBRARY_ALLOCATION;
    case SYS_mmap:
        if (is_sender)
            return arguments[3] & MAP_SHARED ? ALLOCATION : LIBRARY_ALLOCATION;
        if (descriptor_has(request, 4, "libZydis"))
            return ALLOCATION;
        return comes_from_runtime(request) ? ALLOCATION : NO_KIND;
    case SYS_mremap:
        return is_sender || comes_from_runtime(request) ? ALLOCATION : NO_KIND;
    case SYS_madvise:
        return arguments[2] == POPULATE_WRITE ? WRITE : NO_KIND;
    case SYS_write:
    case SYS_writev:
        /* libzmq's threads wake each other by writing to an eventfd. */
        return arguments[0] > STDERR_FILENO && !descriptor_has(request, 0, "eventfd") ? WRITE
                                                                                      : NO_KIND;
    default:
        return WRITE;
    }
}

/* Returns the error that the call is to fail with, or 0. */
static int judge(const struct seccomp_notif *request)
{
    static long count;
    /* The sender is the one process that is started through the loader. */
    bool is_sender = executable_has(request, "/ld-");
    const struct call *call = calls;

    if (!is_sender && !executable_has(request, plan.program))
        return 0;
    if (kind_of(request, is_sender) != plan.kind)
        return 0;
    while (call->number != request->data.nr)
        call++;
    count++;
    bool fails = plan.nth && (plan.is_lasting ? count >= plan.nth : count == plan.nth);
    dprintf(LOG_FD, "%s %s %s\n", fails ? "failed" : "passed", is_sender ? "sender" : "runtime",
            call->name);
    return fails ? call->error : 0;
}

/* This thread is older than the filter, and so is not under it. */
static void *answer_requests(void *unused)
{
    sem_wait(&filter_is_installed);
    for (;;) {
        struct seccomp_notif request = { 0 };

        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
            continue;
        int error = judge(&request);
        struct seccomp_notif_resp response = {
            .id = request.id, .error = -error, .flags = error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE
        };
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
    }
    return unused;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

/* It asks only about calls that may be of the plan's kind, since each question takes long. Without
 * the last flag, of Linux 5.19, a signal could take a call back after it was counted. */
static int install_filter(void)
{
    enum { COUNT = ARRAY_LENGTH(calls), FIRST = 5, WAIT_KILLABLE_RECV = 1 << 5 };
    struct sock_filter steps[FIRST + COUNT + 2] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
        LOAD(args[2]),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_CREAT, 0, COUNT + 1),
        LOAD(nr),
        [FIRST + COUNT] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };

    for (size_t i = 0; i < COUNT; i++) {
        bool is_wanted = (calls[i].error != ENOMEM) == (plan.kind == WRITE);

        steps[FIRST + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number,
                                                        is_wanted ? COUNT - i : 0, 0);
    }
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE_RECV,
                        &(struct sock_fprog){ ARRAY_LENGTH(steps), steps });
}

static bool read_plan(char **argv)
{
    const char *kills_senders = getenv("KILL_SENDERS");

    plan.kills_senders = kills_senders && *kills_senders == '1';
    for (enum kind kind = ALLOCATION; kind <= WRITE; kind++) {
        if (strcmp(argv[1], kind_names[kind]) == 0)
            plan.kind = kind;
    }
    plan.is_lasting = strcmp(argv[2], "always") == 0;
    plan.nth = strtol(argv[3], NULL, 10);
    return plan.kind != NO_KIND && realpath(argv[4], plan.program);
}

/* They have become our children, and are the only ones left. */
static void kill_senders(void)
{
    FILE *children = fopen("/proc/thread-self/children", "re");
    char *word = NULL;
    size_t size = 0;

    if (!children)
        return;
    while (getdelim(&word, &size, ' ', children) > 0) {
        pid_t child = (pid_t)strtol(word, NULL, 10);

        if (child > 0)
            kill(child, SIGKILL);
    }
    free(word);
    fclose(children);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    int result = BROKEN, status;

    sem_init(&filter_is_installed, 0, 0);
    if (argc < 6 || !read_plan(argv) || fcntl(LOG_FD, F_SETFD, FD_CLOEXEC) != 0 ||
        pthread_create(&thread, NULL, answer_requests, NULL) != 0)
        return BROKEN;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    listener = install_filter();
    if (listener < 0)
        return UNSUPPORTED;
    sem_post(&filter_is_installed);
    pid_t command = fork();
    if (command == 0) {
        execvp(argv[5], argv + 5);
        _exit(BROKEN);
    }
    for (pid_t ended; (ended = waitpid(-1, &status, __WALL)) > 0;) {
        if (ended != command)
            continue;
        result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        if (plan.kills_senders)
            kill_senders();
    }
    return result;
}
