#include "preload/ledger/spool_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/environment.h"
#include "common/wire/spool.h"
#include "preload/base/kernel.h"
#include "preload/base/settings.h"

struct run_request describe_run(const struct ledger_header *header, const struct machine *machine)
{
    const char *aggregation = settings_value(ENV_AGGREGATION, "");
    struct run_request request = {
        .run_id = settings.run_id,
        .is_detached = settings.is_detached,
        .metrics = settings.counters.metrics,
        .app_name = (char *)settings_value(ENV_APP_NAME, header ? header->program : "app"),
        .command = header ? (char *)header->command : "",
        .machine_name = (char *)settings_value(ENV_MACHINE_NAME, ""),
    };

    for (enum aggregation mode = 0; mode < AGGREGATION_COUNT; mode++) {
        if (strcmp(aggregation, aggregation_names[mode]) == 0)
            request.aggregation = mode;
    }
    if (machine)
        request.machine = *machine;
    return request;
}

uint64_t next_sequence(void)
{
    static uint64_t last;
    uint64_t now_ns = monotonic_ns();

    last = MAX(last + 1, now_ns);
    return last;
}

struct draft {
    struct spool_file *file;
    int fd;
    rlim_t room; /* writing past the limit on a file's size would raise a signal */
    struct run_request request;
    bool has_request, has_machine;
};

static int write_snapshot(struct snapshot *snapshot, void *context)
{
    struct draft *draft = context;
    struct message message = { .type = MESSAGE_SNAPSHOT, .snapshot = *snapshot };

    message.snapshot.sequence = next_sequence();
    message.snapshot.requests = &draft->request;
    message.snapshot.request_count = !draft->has_request;
    message.snapshot.machines = &draft->request.machine;
    message.snapshot.machine_count = draft->has_machine;
    draft->has_request = true;
    if (message_encode_into(&message, draft->file->encoded, sizeof(draft->file->encoded)) != 0 ||
        message.source.size + 2 * sizeof(uint32_t) > draft->room)
        return -EFBIG;
    ssize_t written = spool_write(draft->fd, &message);
    if (written < 0)
        return (int)written;
    draft->room -= (rlim_t)written;
    return 0;
}

static int write_contents(struct spool_file *file, int fd, const struct spool_contents *contents)
{
    struct draft draft = {
        .file = file,
        .fd = fd,
        .room = soft_limit(RLIMIT_FSIZE),
        .request =
            describe_run(contents->count ? contents->ledgers[0]->header : NULL, contents->machine),
        .has_machine = contents->machine != NULL,
    };

    if (draft.room < SPOOL_MAGIC_SIZE)
        return -EFBIG;
    ssize_t written = spool_write_magic(fd);
    if (written < 0)
        return (int)written;
    draft.room -= SPOOL_MAGIC_SIZE;
    for (size_t i = 0; i < contents->count; i++) {
        int result = ledger_send(contents->ledgers[i], NULL, &file->batch, write_snapshot, &draft);

        if (result)
            return result;
    }
    if (!contents->board)
        return 0;
    struct snapshot notes = board_snapshot(contents->board, settings.run_id, file->batch.notices);
    if (notes.notice_count == 0 && draft.has_request)
        return 0;
    return write_snapshot(&notes, &draft);
}

static int save_in(const char *folder, struct spool_file *file,
                   const struct spool_contents *contents)
{
    snprintf(file->new_path, sizeof(file->new_path),
             "%.4000s/" RUN_ID_FORMAT "-%016" PRIx64 SPOOL_SUFFIX, folder, settings.run_id,
             file->id);
    snprintf(file->draft_path, sizeof(file->draft_path), "%.4080s.partial", file->new_path);
    int fd = kernel_open(file->draft_path, O_WRONLY | O_CREAT | O_TRUNC);
    if (fd < 0)
        return fd;
    int result = write_contents(file, fd, contents);
    int close_result = (int)KERNEL_CALL(SYS_close, fd);
    if (result == 0)
        result = close_result;
    if (result == 0 && rename(file->draft_path, file->new_path) != 0)
        result = -errno;
    if (result) {
        unlink(file->draft_path);
        return result;
    }
    if (strcmp(file->new_path, file->path) != 0)
        spool_file_remove(file);
    text_copy(file->path, sizeof(file->path), file->new_path);
    return 0;
}

int spool_file_save(struct spool_file *file, const struct spool_contents *contents)
{
    const char *folder = settings_value(ENV_SPOOL_DIR, "");
    char fallback[64];

    if (!*folder)
        return -ENOENT;
    mkdir(folder, 0777);
    file->is_in_results = save_in(folder, file, contents) == 0;
    if (file->is_in_results)
        return 0;
    int result = spool_make_fallback_folder(fallback, sizeof(fallback));
    if (result)
        return result;
    return save_in(fallback, file, contents);
}

void spool_file_remove(struct spool_file *file)
{
    if (*file->path)
        unlink(file->path);
    *file->path = '\0';
}
