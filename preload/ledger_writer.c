#include "preload/ledger_writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "preload/guest.h"

enum {
    ADDRESS_SPACE = 256 << 20, /* about 600,000 rows */
    FIRST_SIZE = 64 << 10,     /* a whole number of pages on every machine */
    LARGEST_STEP = 4 << 20,
    SANDBOX_ROOM = 1 << 20,
    NOTICES_PER_KIND_MAX = 16,
    /* Rows leave this much, so that a full ledger can still say so. */
    NOTICE_ROOM = 4 * sizeof(struct ledger_notice),
};

static struct ledger_state {
    spinlock lock;
    char *base;
    size_t capacity; /* of the address space that it has reserved */
    size_t size;     /* mapped so far */
    bool may_grow;
    char path[PATH_MAX]; /* empty for a ledger in memory */
    const struct notice *notices[NOTICE_KIND_COUNT][NOTICES_PER_KIND_MAX];
} ledger;

struct ledger_header *ledger_header(void)
{
    return (struct ledger_header *)ledger.base;
}

bool ledger_is_on_file(void)
{
    return *ledger.path;
}

bool ledger_was_collected(void)
{
    return ledger_is_on_file() && access(ledger.path, F_OK) != 0;
}

/* The descriptor is not kept, since programs close descriptors that they do not know. Blocks are
 * allocated first: a full disk would otherwise be a SIGBUS in the program. */
static bool map_more_of_file(size_t extra)
{
    bool is_new = ledger.size == 0;
    struct rlimit limit;
    int cancel_state;

    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < ledger.size + extra)
        return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int fd = open(ledger.path, O_RDWR | O_CLOEXEC | (is_new ? O_CREAT | O_EXCL : 0), 0600);
    /* The mapping keeps the lock, which so lasts exactly as long as this process image. */
    if (fd >= 0 && is_new)
        flock(fd, LOCK_EX | LOCK_NB);
    bool mapped = fd >= 0 && posix_fallocate(fd, (off_t)ledger.size, (off_t)extra) == 0 &&
                  mmap(ledger.base + ledger.size, extra, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_FIXED, fd, (off_t)ledger.size) != MAP_FAILED;
    if (fd >= 0)
        close(fd);
    pthread_setcancelstate(cancel_state, NULL);
    return mapped;
}

static bool grow(size_t extra)
{
    char *end = ledger.base + ledger.size;

    if (!ledger.may_grow || ledger.size + extra > ledger.capacity)
        return false;
    if (ledger_is_on_file() ? !map_more_of_file(extra)
                            : mprotect(end, extra, PROT_READ | PROT_WRITE) != 0)
        return false;
    madvise(end, extra, MADV_DONTFORK);
    ledger.size += extra;
    return true;
}

/* Under a limit on address space, most of that must stay the program's. */
static size_t choose_capacity(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_AS, &limit) != 0)
        return ADDRESS_SPACE;
    return MIN(ADDRESS_SPACE, roundup(limit.rlim_cur / 32, FIRST_SIZE));
}

bool ledger_create(const char *folder, uint64_t run_id, const struct process_info *process)
{
    ledger.capacity = choose_capacity();
    ledger.base = reserve_pages(NULL, ledger.capacity, PROT_NONE);
    if (!ledger.base)
        return false;
    madvise(ledger.base, ledger.capacity, MADV_DONTFORK);
    ledger.may_grow = true;
    if (*folder)
        snprintf(ledger.path, sizeof(ledger.path), "%.4000s/" LEDGER_FILE_PREFIX "%016" PRIx64,
                 folder, process->id);
    if (!grow(FIRST_SIZE)) {
        *ledger.path = '\0';
        if (!grow(FIRST_SIZE))
            return false;
    }
    *ledger_header() = (struct ledger_header){
        .magic = LEDGER_MAGIC,
        .run_id = run_id,
        .epoch_offset_ns = clock_ns(CLOCK_REALTIME) - monotonic_ns(),
        .used = LEDGER_FIRST_ENTRY,
        .process = *process,
    };
    ledger_header()->process.has_ledger_file = ledger_is_on_file();
    return true;
}

/* Under the lock: a zeroed entry, which readers do not see before `publish`. */
static void *claim(enum ledger_entry_kind kind, size_t size)
{
    size_t used = atomic_load(&ledger_header()->used);

    size = roundup(size, LEDGER_ALIGNMENT);
    if (used + size + NOTICE_ROOM > ledger.size && !grow(MIN(ledger.size, LARGEST_STEP)) &&
        (kind != LEDGER_NOTICE || used + size > ledger.size))
        return NULL;
    struct ledger_entry *entry = (struct ledger_entry *)(ledger.base + used);
    entry->size = (uint32_t)size;
    entry->kind = kind;
    return entry;
}

static void publish(const struct ledger_entry *entry)
{
    atomic_fetch_add(&ledger_header()->used, entry->size);
}

struct ledger_thread *ledger_add_thread(const struct thread_info *info)
{
    spinlock_take(&ledger.lock);
    struct ledger_thread *thread = claim(LEDGER_THREAD, sizeof(*thread));
    if (thread) {
        thread->info = *info;
        publish(&thread->entry);
    }
    spinlock_release(&ledger.lock);
    return thread;
}

struct ledger_row *ledger_add_row(const struct ledger_thread *thread, const char *name,
                                  size_t length, bool outermost)
{
    spinlock_take(&ledger.lock);
    struct ledger_row *row = claim(LEDGER_ROW, sizeof(*row) + length + 1);
    if (row) {
        row->thread_offset = (uint32_t)((const char *)thread - ledger.base);
        row->outermost = outermost;
        memcpy(row->name, name, length);
        publish(&row->entry);
    }
    spinlock_release(&ledger.lock);
    return row;
}

/* Returns false if the kind has had its share of notices. */
static bool add_notice_locked(enum notice_kind kind, const char *region, size_t length,
                              const char *detail)
{
    for (size_t i = 0; i < NOTICES_PER_KIND_MAX; i++) {
        const struct notice *known = ledger.notices[kind][i];

        if (!known) {
            struct ledger_notice *added = claim(LEDGER_NOTICE, sizeof(*added));

            if (added) {
                added->notice.kind = kind;
                memcpy(added->notice.region, region, length);
                text_copy(added->notice.detail, sizeof(added->notice.detail), detail);
                ledger.notices[kind][i] = &added->notice;
                publish(&added->entry);
            }
            return true;
        }
        if (strncmp(known->region, region, length) == 0 && !known->region[length] &&
            strncmp(known->detail, detail, sizeof(known->detail) - 1) == 0)
            return true;
    }
    return false;
}

void ledger_add_notice(enum notice_kind kind, const char *region, size_t length, const char *detail)
{
    spinlock_take(&ledger.lock);
    if (!add_notice_locked(kind, region, MIN(length, REGION_NAME_MAX), detail))
        add_notice_locked(NOTICE_TOO_MANY_NOTICES, "", 0, "");
    spinlock_release(&ledger.lock);
}

void ledger_stop_growing(void)
{
    spinlock_take(&ledger.lock);
    grow(SANDBOX_ROOM);
    ledger.may_grow = false;
    spinlock_release(&ledger.lock);
}

void ledger_forget_parent(void)
{
    ledger = (struct ledger_state){ 0 };
}
