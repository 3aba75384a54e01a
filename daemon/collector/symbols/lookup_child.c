/* The child process of lookup.h: the only one that reads ELF and DWARF, or demangles. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/frames.h"
#include "common/base/system_files.h"
#include "daemon/collector/symbols/elf_file.h"
#include "daemon/collector/symbols/lookup.h"

enum {
    /* libdw and the demangler keep large tables on the stack, and recurse as templates nest. */
    STACK_BYTES = 64 << 20,
    /* It takes at most one part in this many of the host's memory. */
    MEMORY_SHARE = 4,
    /* A short symbol can stand for a name of gigabytes. */
    TEXT_MAX = 64 << 10,
    FRAME_BYTES = 16 << 10,
    /* Earlier files are closed for a new one when they pass one of these. */
    OPEN_FILES_MAX = 16,
    DESCRIPTOR_LIMIT_PER_FILE = 64,
    KEPT_BYTES_MAX = 64 << 20,
};

static void set_soft_limit(int resource, rlim_t value)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){ MIN(value, limit.rlim_max), limit.rlim_max });
}

/* What counts against RLIMIT_DATA so far, which under a sanitizer is terabytes. */
static rlim_t data_pages(void)
{
    enum { DATA_FIELD = 5 };
    char line[LINE_SIZE] = "", *next = line;
    rlim_t pages = 0;

    read_first_line(open_formatted("/proc/self/statm"), line);
    for (int field = 0; field <= DATA_FIELD; field++)
        pages = strtoull(next, &next, 10);
    return pages;
}

static void limit_self(void)
{
    rlim_t pages = data_pages() + (rlim_t)sysconf(_SC_PHYS_PAGES) / MEMORY_SHARE;

    set_soft_limit(RLIMIT_DATA, pages * (rlim_t)getpagesize());
    set_soft_limit(RLIMIT_STACK, STACK_BYTES);
    set_soft_limit(RLIMIT_CORE, 0);

    /* A job or a container may have less memory than that. The kernel then ends this process, and
     * not the collector or the program. */
    int adjustment = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (adjustment >= 0) {
        dprintf(adjustment, "1000");
        close(adjustment);
    }
}

static char *look_up(struct elf_file *elf, const struct lookup *lookup)
{
    switch (lookup->kind) {
    case LOOKUP_FUNCTION:
        return elf_file_function(elf, lookup->address);
    case LOOKUP_FUNCTION_SOURCE:
        return elf_file_function_source(elf, lookup->address);
    case LOOKUP_LINE:
        return elf_file_line(elf, lookup->address);
    case LOOKUP_LOOP_LINE:
        return elf_file_loop_line(elf, lookup->address);
    case LOOKUP_CALL_LINE:
        return elf_file_call_line(elf, lookup->address);
    case LOOKUP_INLINED:
        return elf_file_inlined(elf, lookup->address);
    }
    return NULL;
}

struct open_file {
    struct lookup_file name;
    struct elf_file *elf;
    int open_error;
};

/* A file is asked again, for its lines and then for the callers in it. */
struct open_files {
    struct open_file items[OPEN_FILES_MAX];
    size_t count;
    rlim_t data_pages_at_start;
};

static void close_files(struct open_files *files)
{
    while (files->count > 0)
        elf_file_close(files->items[--files->count].elf);
}

static bool hold_too_much(const struct open_files *files)
{
    return files->count == OPEN_FILES_MAX ||
           files->count >= (size_t)getdtablesize() / DESCRIPTOR_LIMIT_PER_FILE ||
           data_pages() > files->data_pages_at_start + KEPT_BYTES_MAX / (rlim_t)getpagesize();
}

static const struct open_file *find_or_open(struct open_files *files,
                                            const struct lookup_file *name)
{
    for (const struct open_file *file = files->items; file < files->items + files->count; file++) {
        if (file->elf && file->name.build_id == name->build_id &&
            strcmp(file->name.path, name->path) == 0)
            return file;
    }
    if (hold_too_much(files))
        close_files(files);
    struct open_file *file = &files->items[files->count++];
    file->name = *name;
    file->open_error = elf_file_open(name->path, name->build_id, &file->elf);
    return file;
}

/* A frame for each answer would cost a compiler's thousands of functions more than their lookup. */
static int answer_batch(const struct open_file *file, const struct lookup *lookups, size_t count)
{
    static char texts[FRAME_BYTES + TEXT_MAX + 1];
    size_t used = 0;

    for (size_t i = 0; i < count; i++) {
        char *text = file->elf ? look_up(file->elf, &lookups[i]) : NULL;
        size_t length = text ? strnlen(text, TEXT_MAX) : 0;

        *(char *)mempcpy(texts + used, text ?: "", length) = '\0';
        used += length + 1;
        free(text);
        if (used < FRAME_BYTES && i + 1 < count)
            continue;
        int result = frame_send(STDIN_FILENO, texts, used);
        if (result)
            return result;
        used = 0;
    }
    int outcome = file->elf ? elf_file_error(file->elf) : file->open_error;
    return frame_send(STDIN_FILENO, &outcome, sizeof(outcome));
}

static int serve_batch(struct open_files *files)
{
    void *bytes;
    size_t size;
    int result = frame_receive(STDIN_FILENO, &bytes, &size);

    if (result)
        return result;
    const struct open_file *file =
        size == sizeof(struct lookup_file) ? find_or_open(files, bytes) : NULL;
    free(bytes);
    if (!file)
        return -EBADMSG;
    result = frame_receive(STDIN_FILENO, &bytes, &size);
    if (result)
        return result;
    result = answer_batch(file, bytes, size / sizeof(struct lookup));
    free(bytes);
    return result;
}

void lookup_serve(void)
{
    struct pollfd hang_up = { .fd = STDIN_FILENO, .events = POLLRDHUP };
    struct open_files files = { .data_pages_at_start = data_pages() };

    prctl(PR_SET_NAME, "carmd-lookup");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* carmd may have died before that. */
    if (poll(&hang_up, 1, 0) != 0)
        return;
    /* With this variable set, libdw would ask servers for debug files while a run waits for us. */
    unsetenv("DEBUGINFOD_URLS");
    limit_self();
    while (serve_batch(&files) == 0)
        continue;
    close_files(&files);
}
