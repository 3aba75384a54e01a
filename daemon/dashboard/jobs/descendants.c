#include "daemon/dashboard/jobs/descendants.h"

#include <dirent.h>
#include <signal.h>

#include "common/base/array.h"
#include "common/base/system_files.h"
#include "common/base/text.h"
#include "common/ledger/board.h"

/* Of /proc/PID/stat, counted from the one after the name. */
enum { FIELD_STATE, FIELD_PARENT, FIELD_SESSION = 3, FIELD_THREADS = 17, FIELD_START_TIME = 19 };

/* Returns 0, or -ESRCH if it has ended. */
static int read_process(pid_t pid, struct descendant *process)
{
    const char *fields[FIELD_START_TIME + 1];
    char line[LINE_SIZE];

    if (read_first_line(open_formatted("/proc/%d/stat", pid), line))
        return -ESRCH;
    const char *name = strchr(line, '(');
    char *rest = strrchr(line, ')');
    if (!name || !rest || !rest[1])
        return -ESRCH;
    rest += strlen(") ");
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
        fields[i] = strsep(&rest, " ") ?: "";
    *process = (struct descendant){
        .pid = pid,
        .parent = (pid_t)strtol(fields[FIELD_PARENT], NULL, 10),
        .session = (pid_t)strtol(fields[FIELD_SESSION], NULL, 10),
        .start_time = strtoull(fields[FIELD_START_TIME], NULL, 10),
        .is_helper = text_starts_with(name, "(" SENDER_PROCESS_NAME ")") ||
                     text_starts_with(name, "(carmd)"),
    };
    /* A process whose first thread has ended shows as a zombie, and yet goes on. */
    bool has_ended = *fields[FIELD_STATE] == 'Z' && strtol(fields[FIELD_THREADS], NULL, 10) <= 1;
    return has_ended ? -ESRCH : 0;
}

static struct descendants list_all_but(pid_t leader)
{
    struct descendants all = { 0 };
    DIR *folder = opendir("/proc");

    if (!folder)
        return all;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct descendant process;

        if (pid > 0 && pid != leader && read_process(pid, &process) == 0 &&
            ARRAY_APPEND(all.items, all.count, process))
            break;
    }
    closedir(folder);
    return all;
}

static const struct descendant *find(const struct descendants *list, pid_t pid)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].pid == pid)
            return &list->items[i];
    }
    return NULL;
}

void descendants_update(struct descendants *descendants, pid_t leader)
{
    struct descendants all = list_all_but(leader), found = { .items = all.items };

    /* Those that are found move to the front, until a pass finds no child of theirs. */
    for (size_t before = SIZE_MAX; before != found.count;) {
        before = found.count;
        for (size_t i = found.count; i < all.count; i++) {
            struct descendant process = all.items[i];
            const struct descendant *known = find(descendants, process.pid);
            const struct descendant *parent = find(&found, process.parent);

            if (!parent && process.parent != leader && process.session != leader &&
                !(known && known->start_time == process.start_time))
                continue;
            process.is_helper |= parent && parent->is_helper;
            all.items[i] = all.items[found.count];
            all.items[found.count++] = process;
        }
    }
    descendants_clear(descendants);
    *descendants = found;
}

void descendants_signal(const struct descendants *descendants, int signal_number,
                        enum sparing sparing)
{
    for (size_t i = 0; i < descendants->count; i++) {
        if (sparing == SPARE_NONE || !descendants->items[i].is_helper)
            kill(descendants->items[i].pid, signal_number);
    }
}

void descendants_clear(struct descendants *descendants)
{
    free(descendants->items);
    *descendants = (struct descendants){ 0 };
}
