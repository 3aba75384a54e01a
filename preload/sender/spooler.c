#include "preload/sender/spooler.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/wire/spool.h"

struct draft {
    int fd;
    struct introduction *introduction;
    size_t snapshots;
};

static bool write_snapshot(struct snapshot *snapshot, void *context)
{
    struct draft *draft = context;

    introduction_attach(draft->introduction, snapshot, draft->snapshots++ == 0);
    return spool_write(draft->fd,
                       &(struct message){ .type = MESSAGE_SNAPSHOT, .snapshot = *snapshot }) > 0;
}

static bool save_in(const char *folder, struct spooler *spooler, struct ledger_reader *reader,
                    enum process_state state)
{
    struct ledger_reader everything = { .ledger = reader->ledger,
                                        .readable = reader->readable,
                                        .next_sequence = reader->next_sequence };
    char path[PATH_MAX], partial[PATH_MAX];

    snprintf(path, sizeof(path), "%.4000s/" RUN_ID_FORMAT "-%016" PRIx64 SPOOL_SUFFIX, folder,
             reader->ledger->run_id, reader->ledger->process.id);
    snprintf(partial, sizeof(partial), "%.4080s.partial", path);
    struct draft draft = { open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                           spooler->introduction, 0 };
    if (draft.fd < 0)
        return false;
    bool saved = spool_write_magic(draft.fd) > 0 &&
                 ledger_send_changes(&everything, state, write_snapshot, &draft);
    saved = close(draft.fd) == 0 && saved && rename(partial, path) == 0;
    reader->next_sequence = everything.next_sequence;
    free(everything.delivered_versions);
    if (!saved) {
        unlink(partial);
        return false;
    }
    if (strcmp(path, spooler->path) != 0)
        spooler_discard(spooler);
    text_copy(spooler->path, sizeof(spooler->path), path);
    return true;
}

void spooler_save(struct spooler *spooler, struct ledger_reader *reader, enum process_state state)
{
    char fallback[64];

    if (!*spooler->folder)
        return;
    mkdir(spooler->folder, 0777);
    if (!save_in(spooler->folder, spooler, reader, state) &&
        spool_make_fallback_folder(fallback, sizeof(fallback)))
        save_in(fallback, spooler, reader, state);
}

void spooler_discard(struct spooler *spooler)
{
    if (*spooler->path)
        unlink(spooler->path);
    *spooler->path = '\0';
}
