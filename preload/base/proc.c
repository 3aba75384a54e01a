#include "preload/base/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "preload/base/kernel.h"

int proc_visit_lines(const char *path, char *buffer, size_t size, line_visitor *visit,
                     void *context)
{
    int fd = kernel_open(path, O_RDONLY);
    size_t held = 0;

    if (fd < 0)
        return fd;
    for (long got; (got = KERNEL_CALL(SYS_read, fd, buffer + held, size - held)) > 0;) {
        char *line = buffer, *newline;

        held += (size_t)got;
        while ((newline = memchr(line, '\n', held))) {
            *newline = '\0';
            visit(line, context);
            held -= (size_t)(newline + 1 - line);
            line = newline + 1;
        }
        memmove(buffer, line, held);
    }
    kernel_close(fd);
    return 0;
}

/* The process's own file is empty once its main thread has ended. */
int proc_visit_mappings(char buffer[MAPS_BUFFER_SIZE], line_visitor *visit, void *context)
{
    if (proc_visit_lines("/proc/thread-self/maps", buffer, MAPS_BUFFER_SIZE, visit, context) == 0)
        return 0;
    return proc_visit_lines("/proc/self/maps", buffer, MAPS_BUFFER_SIZE, visit, context);
}

static void note_tracer(char *line, void *is_traced)
{
    static const char key[] = "TracerPid:";

    if (text_starts_with(line, key))
        *(bool *)is_traced = strtol(line + strlen(key), NULL, 10) != 0;
}

/* The folder of threads has a link for each, besides the usual two. */
bool proc_has_other_threads(void)
{
    struct stat status;

    return stat("/proc/self/task", &status) != 0 || status.st_nlink > 3;
}

bool proc_is_traced(void)
{
    char buffer[512] = "";
    bool is_traced = false;

    proc_visit_lines("/proc/thread-self/status", buffer, sizeof(buffer), note_tracer, &is_traced);
    return is_traced;
}

void proc_read_command(char *command, size_t size)
{
    int fd = kernel_open("/proc/self/cmdline", O_RDONLY);

    *command = '\0';
    if (fd < 0)
        return;
    long length = KERNEL_CALL(SYS_read, fd, command, size - 1);
    kernel_close(fd);
    for (long i = 0; i < length - 1; i++) {
        if (!command[i])
            command[i] = ' ';
    }
    if (length > 0)
        command[length] = '\0';
}

/* The state follows the name, which is in brackets and may hold any character. */
bool proc_thread_is_awake(pid_t thread_id)
{
    char path[48], text[64] = "";

    snprintf(path, sizeof(path), "/proc/self/task/%d/stat", thread_id);
    int fd = kernel_open(path, O_RDONLY);
    if (fd < 0)
        return false;
    KERNEL_CALL(SYS_read, fd, text, sizeof(text) - 1);
    kernel_close(fd);
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[1] && (name_end[2] == 'R' || name_end[2] == 'D');
}
