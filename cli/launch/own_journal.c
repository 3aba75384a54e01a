#include "cli/launch/own_journal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/console/log.h"
#include "common/files/folder.h"
#include "common/wire/spool.h"

static int explain(int error)
{
    log_error("cannot write the run's journal: %s", strerror(-error));
    log_hint("free some space, or choose another folder with --output-dir");
    return error;
}

int own_journal_append(int journal, const struct message *message)
{
    ssize_t result = lseek(journal, 0, SEEK_END) == 0 ? spool_write_magic(journal) : 0;

    if (result >= 0)
        result = spool_write(journal, message);
    return result < 0 ? explain((int)result) : 0;
}

static int make_folder(const char *results_dir, char *folder, size_t size)
{
    if (!results_dir)
        return spool_make_fallback_folder(folder, size);
    snprintf(folder, size, "%s/" UNFINISHED_FOLDER, results_dir);
    return results_make_folder(folder);
}

int own_journal_open(const char *results_dir, const struct run_request *request)
{
    const struct message opening = { .type = MESSAGE_OPEN_RUN, .request = *request };
    char folder[PATH_MAX], path[PATH_MAX + 32];
    int result = make_folder(results_dir, folder, sizeof(folder));

    if (result)
        return explain(result);
    snprintf(path, sizeof(path), "%s/" RUN_ID_FORMAT JOURNAL_SUFFIX, folder, request->run_id);
    int journal = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (journal < 0)
        return explain(-errno);
    result = own_journal_append(journal, &opening);
    if (result) {
        close(journal);
        return result;
    }
    return journal;
}
