#include "preload/code/executable.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/base/text.h"
#include "preload/base/kernel.h"
#include "preload/base/settings.h"

enum { INTERPRETERS_MAX = 5, FIRST_LINE_MAX = 255 }; /* as in the kernel */

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for this library's header. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static bool may_be_run(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

int executable_find(const char *file, bool is_searched_for, char path[EXECUTABLE_PATH_SIZE])
{
    if (!file)
        return -ENOENT;
    /* An empty folder leaves the name as it is. */
    const char *folder = "";
    if (is_searched_for && !strchr(file, '/'))
        folder = variables_find(environ, "PATH") ?: "/bin:/usr/bin";
    for (;;) {
        int length = (int)strcspn(folder, ":");

        if (snprintf(path, EXECUTABLE_PATH_SIZE, "%.*s%s%s", length, folder, length ? "/" : "",
                     file) < EXECUTABLE_PATH_SIZE &&
            may_be_run(path))
            return 0;
        if (!folder[length])
            return -ENOENT;
        folder += length + 1;
    }
}

void executable_path_at(int folder, const char *file, char path[EXECUTABLE_PATH_SIZE])
{
    if (folder == AT_FDCWD || *file == '/')
        text_copy(path, EXECUTABLE_PATH_SIZE, file);
    else
        snprintf(path, EXECUTABLE_PATH_SIZE, "/proc/self/fd/%d%s%s", folder, *file ? "/" : "",
                 file);
}

static int read_at(int fd, void *buffer, size_t size, size_t offset)
{
    return KERNEL_CALL(SYS_pread64, fd, buffer, size, offset) == (long)size ? 0 : -EIO;
}

/* Of files without an interpreter, only the loader itself has one. */
static bool has_soname(int fd, const ElfW(Phdr) * dynamic)
{
    ElfW(Dyn) entry = { 0 };

    for (size_t offset = 0; offset < dynamic->p_filesz; offset += sizeof(entry)) {
        if (read_at(fd, &entry, sizeof(entry), dynamic->p_offset + offset) != 0 ||
            entry.d_tag == DT_NULL)
            return false;
        if (entry.d_tag == DT_SONAME)
            return true;
    }
    return false;
}

static enum executable_kind classify_elf(int fd, const ElfW(Ehdr) * header)
{
    ElfW(Phdr) segment = { 0 };

    if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
        header->e_machine != __ehdr_start.e_machine)
        return EXECUTABLE_FOREIGN;
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (read_at(fd, &segment, sizeof(segment), header->e_phoff + i * sizeof(segment)) != 0 ||
            segment.p_type == PT_INTERP ||
            (segment.p_type == PT_DYNAMIC && has_soname(fd, &segment)))
            return EXECUTABLE_ORDINARY;
    }
    return EXECUTABLE_STATIC;
}

static bool gains_privileges(const char *path)
{
    struct stat file;
    struct statfs file_system;

    if (getuid() != geteuid() || getgid() != getegid())
        return true;
    if (stat(path, &file) != 0)
        return false;
    bool asks_for_them =
        ((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
        ((file.st_mode & S_ISGID) && (file.st_mode & S_IXGRP) && file.st_gid != getgid()) ||
        (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
    return asks_for_them && KERNEL_CALL(SYS_prctl, PR_GET_NO_NEW_PRIVS) != 1 &&
           !(statfs(path, &file_system) == 0 && (file_system.f_flags & ST_NOSUID));
}

enum executable_kind executable_classify(char path[EXECUTABLE_PATH_SIZE])
{
    for (int depth = 0; depth < INTERPRETERS_MAX; depth++) {
        union {
            ElfW(Ehdr) elf;
            char line[FIRST_LINE_MAX + 1];
        } start = { .line = "" };
        enum executable_kind kind = EXECUTABLE_ORDINARY;
        int fd = kernel_open(path, O_RDONLY | O_NONBLOCK);

        if (fd >= 0) {
            KERNEL_CALL(SYS_read, fd, start.line, FIRST_LINE_MAX);
            if (memcmp(start.elf.e_ident, ELFMAG, SELFMAG) == 0)
                kind = classify_elf(fd, &start.elf);
            kernel_close(fd);
        }
        if (!text_starts_with(start.line, "#!"))
            return kind == EXECUTABLE_ORDINARY && gains_privileges(path) ? EXECUTABLE_PRIVILEGED
                                                                         : kind;
        char *interpreter = start.line + 2 + strspn(start.line + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        text_copy(path, EXECUTABLE_PATH_SIZE, interpreter);
    }
    return EXECUTABLE_ORDINARY;
}
