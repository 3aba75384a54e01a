#include "common/listing/disassembly.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/measurement/site.h"

#define INLINED_PREFIX "inlined by "

/* With DEBUGINFOD_URLS in its environment, objdump would ask servers for debug files. */
static int start_objdump(char *const *arguments, int output, pid_t *child)
{
    char *const environment[] = { "LC_ALL=C", NULL };
    posix_spawn_file_actions_t actions;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int error = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return -error;
}

/* objdump names a line only when that changes, and the calls that inlined it every time. */
struct position {
    char *line, *own_call;
};

/* Cuts what follows the number from "FILE:LINE (remark)". Returns whether it has that form. */
static bool cut_to_line(char *text)
{
    for (char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *end = colon + 1 + strspn(colon + 1, "0123456789");

        if (end > colon + 1 && (!*end || text_starts_with(end, " ("))) {
            *end = '\0';
            return true;
        }
    }
    return false;
}

static int note_position(char *text, struct position *position)
{
    bool is_call = text_starts_with(text, INLINED_PREFIX);
    char **kept = is_call ? &position->own_call : &position->line;

    text += is_call ? strlen(INLINED_PREFIX) : 0;
    if (!cut_to_line(text) || (is_call && (*kept || path_is_system_header(text))))
        return 0;
    free(*kept);
    *kept = strdup(text);
    return *kept ? 0 : -ENOMEM;
}

static int add_instruction(uint32_t address, char *text, struct position *position,
                           struct disassembly *disassembly)
{
    const char *line = position->line;

    for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    if (line && position->own_call && path_is_system_header(line))
        line = position->own_call;
    struct disassembled added = { address, strdup(text), line ? strdup(line) : NULL };
    free(position->own_call);
    position->own_call = NULL;
    if (added.text && ARRAY_APPEND(disassembly->items, disassembly->count, added) == 0)
        return 0;
    free(added.text);
    free(added.line);
    return -ENOMEM;
}

/* As in "0000000000001220 <multiply>:". */
static bool starts_function(const char *text, const char *after_address)
{
    return after_address > text && text_starts_with(after_address, " <");
}

static int read_output(FILE *output, enum disassembly_form form, struct disassembly *disassembly)
{
    struct position position = { 0 };
    char *text = NULL, *rest;
    size_t size = 0;
    int result = 0;

    while (result == 0 && getline(&text, &size, output) >= 0) {
        uint64_t address = strtoull(text, &rest, 16);

        text[strcspn(text, "\n")] = '\0';
        if (form == DISASSEMBLY_TO_COUNT && disassembly->count && starts_function(text, rest))
            break;
        if (rest > text && text_starts_with(rest, ":\t"))
            result =
                add_instruction((uint32_t)address, rest + strlen(":\t"), &position, disassembly);
        else
            result = note_position(text, &position);
    }
    free(text);
    free(position.line);
    free(position.own_call);
    return result;
}

int disassemble(const char *path, uint32_t first_address, uint64_t end_address,
                enum disassembly_form form, struct disassembly *disassembly)
{
    char start[40], stop[40], *file = (char *)path;
    char *const to_read[] = {
        "objdump", "-dC", "--no-show-raw-insn", start, stop, "--", file, NULL
    };
    char *const to_count[] = { "objdump",   "-dl",     "--no-show-raw-insn",
                               "--inlines", "-Mintel", start,
                               stop,        "--",      file,
                               NULL };
    pid_t child;
    int ends[2];

    *disassembly = (struct disassembly){ 0 };
    snprintf(start, sizeof(start), "--start-address=%" PRIu32, first_address);
    snprintf(stop, sizeof(stop), "--stop-address=%" PRIu64, end_address);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -errno;
    int result = start_objdump(form == DISASSEMBLY_TO_READ ? to_read : to_count, ends[1], &child);
    close(ends[1]);
    if (result) {
        close(ends[0]);
        return result;
    }
    FILE *output = fdopen(ends[0], "r");
    result = output ? read_output(output, form, disassembly) : -ENOMEM;
    if (output)
        fclose(output);
    else
        close(ends[0]);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return result;
}

void disassembly_clear(struct disassembly *disassembly)
{
    for (size_t i = 0; i < disassembly->count; i++) {
        free(disassembly->items[i].text);
        free(disassembly->items[i].line);
    }
    free(disassembly->items);
    *disassembly = (struct disassembly){ 0 };
}
