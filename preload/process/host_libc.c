/* Everything here calls only the kernel, and functions that any C library has had for decades. */
#include "preload/process/host_libc.h"

#include <alloca.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/ledger/board.h"
#include "common/wire/environment.h"
#include "preload/base/guest.h"
#include "preload/base/settings.h"
#include "preload/process/child_environment.h"

#pragma weak gnu_get_libc_version

/* A sanitizer looks up libc's functions, and so comes here, before it can check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

/* The kernel allows a command line of 6 MiB at most. */
enum { COMMAND_LINE_MAX = 8 << 20, EXIT_OF_LOADER = 127 };

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for this library's header. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

/* Some loaders add the library's address to an entry, and some leave it as it is in the file. */
UNCHECKED static const char *dynamic_address(ElfW(Sxword) tag)
{
    uintptr_t base = (uintptr_t)&__ehdr_start;
    const ElfW(Dyn) *entry = _DYNAMIC;

    while (entry->d_tag != tag)
        entry++;
    return (const char *)(entry->d_un.d_ptr < base ? base + entry->d_un.d_ptr : entry->d_un.d_ptr);
}

/* Such as "2.28". Only glibc's versions are weak. */
UNCHECKED static const char *glibc_needed(void)
{
    const char *names = dynamic_address(DT_STRTAB), *newest = "2";
    const ElfW(Verneed) *file = (const void *)dynamic_address(DT_VERNEED);

    for (;; file = (const void *)((const char *)file + file->vn_next)) {
        const ElfW(Vernaux) *version = (const void *)((const char *)file + file->vn_aux);

        for (unsigned i = 0; i < file->vn_cnt; i++) {
            const char *number = names + version->vna_name + sizeof("GLIBC_") - 1;

            if ((version->vna_flags & VER_FLG_WEAK) && strverscmp(number, newest) > 0)
                newest = number;
            version = (const void *)((const char *)version + version->vna_next);
        }
        if (!file->vn_next)
            return newest;
    }
}

static void *map(size_t size, int flags, int fd)
{
    long address = KERNEL_CALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

    return address < 0 ? NULL : (void *)address;
}

/* The board of carm profile, if that is within reach. */
static struct board *find_board(void)
{
    const char *folder = variables_find(environ, ENV_LEDGER_DIR);
    char path[PATH_MAX];
    struct board *board = NULL;

    if (!folder)
        return NULL;
    snprintf(path, sizeof(path), "%s/" BOARD_FILE, folder);
    int fd = kernel_open(path, O_RDWR | O_CREAT);
    if (fd < 0)
        return NULL;
    if (KERNEL_CALL(SYS_fallocate, fd, 0, 0, sizeof(*board)) == 0)
        board = map(sizeof(*board), MAP_SHARED, fd);
    kernel_close(fd);
    return board;
}

static void explain(const char *program)
{
    struct board *board = find_board();
    char reason[NOTICE_DETAIL_SIZE];

    if (gnu_get_libc_version)
        snprintf(reason, sizeof(reason),
                 "it has glibc %s, and this build of carm needs %s; use a newer system or "
                 "container, or carm's portable tarball",
                 gnu_get_libc_version(), glibc_needed());
    else
        snprintf(reason, sizeof(reason),
                 "its C library is not glibc, as under Alpine's musl; build it with glibc");
    if (board)
        board_add_note(board, program, reason);
    else
        dprintf(STDERR_FILENO, "carm: warning: %s is not measured: %s\n", program, reason);
}

/* NULL if they cannot be read. */
static char **read_arguments(void)
{
    char *text = map(COMMAND_LINE_MAX, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    int fd = kernel_open("/proc/self/cmdline", O_RDONLY);
    size_t size = 0, count = 0;
    long got;

    if (!text || fd < 0)
        return NULL;
    while ((got = KERNEL_CALL(SYS_read, fd, text + size, COMMAND_LINE_MAX - size)) > 0)
        size += (size_t)got;
    char **arguments = map((size + 1) * sizeof(*arguments), MAP_PRIVATE | MAP_ANONYMOUS, -1);
    for (char *word = text; arguments && word < text + size; word += strlen(word) + 1)
        arguments[count++] = word;
    return arguments;
}

static _Noreturn void restart_without_runtime(void)
{
    char **environment =
        child_environment_without_runtime(environ, alloca(child_environment_room(environ)));
    const char *preloaded = variables_find(environ, "LD_PRELOAD");
    char **arguments = read_arguments();
    char program[PATH_MAX] = "the program";
    long length =
        KERNEL_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof(program) - 1);

    if (length > 0)
        program[length] = '\0';
    explain(program);
    /* If anything else has brought the runtime in, the program would restart for ever. */
    if (arguments && preloaded && strcmp(preloaded, variables_find(environment, "LD_PRELOAD")) != 0)
        KERNEL_CALL(SYS_execve, program, arguments, environment);
    dprintf(STDERR_FILENO, "carm: error: %s cannot be started again without carm; mount /proc\n",
            program);
    for (;;)
        KERNEL_CALL(SYS_exit_group, EXIT_OF_LOADER);
}

UNCHECKED __attribute__((constructor(101))) void host_libc_require(void)
{
    static bool was_checked;

    if (was_checked)
        return;
    was_checked = true;
    if (!gnu_get_libc_version || strverscmp(gnu_get_libc_version(), glibc_needed()) < 0)
        restart_without_runtime();
}
