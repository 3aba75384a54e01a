#include "preload/ledger/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <time.h>

#include "common/base/text.h"
#include "preload/base/guest.h"
#include "preload/base/memory.h"
#include "preload/ledger/folder.h"

enum {
    ADDRESS_SPACE = 256 << 20, /* about 500,000 rows */
    GROWTH_STEP = 64 << 10,    /* a whole number of pages on every machine */
    SMALLEST_PAGE = 4096,
    SANDBOX_ROOM = 1 << 20,
    NOTICES_PER_KIND_MAX = 16,
    /* Rows leave this much, so that a full ledger can still say so. */
    NOTICE_ROOM = 4 * sizeof(struct ledger_notice),
};

static struct ledger_state {
    spinlock lock;
    char *base;
    size_t capacity; /* that is mapped */
    size_t size;     /* of the part that is safe to write to */
    bool may_grow;
    char path[FOLDER_FILE_PATH_SIZE]; /* empty for a ledger in memory */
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

void ledger_remove_file(void)
{
    if (ledger_is_on_file())
        KERNEL_CALL(SYS_unlinkat, AT_FDCWD, ledger.path, 0);
    *ledger.path = '\0';
}

/* On a full disk, the first write to a page of the file would be a SIGBUS in the program. When the
 * kernel makes that write, it is only an error. Neither way needs a descriptor or the file's path,
 * which the program may have put out of reach. */
static int allocate_blocks(char *start, size_t size)
{
    enum { POPULATE_WRITE = 23 }; /* for headers older than Linux 5.14 */
    long result = KERNEL_CALL(SYS_madvise, start, size, POPULATE_WRITE);

    if (result != -EINVAL)
        return (int)result;
    for (char *page = start; page < start + size; page += SMALLEST_PAGE) {
        result = KERNEL_CALL(SYS_clock_getres, CLOCK_MONOTONIC, page);
        if (result)
            return (int)result;
        memset(page, 0, sizeof(struct timespec));
    }
    return 0;
}

static int grow(size_t extra)
{
    if (!ledger.may_grow || ledger.size + extra > ledger.capacity)
        return -ENOSPC;
    if (ledger_is_on_file() && allocate_blocks(ledger.base + ledger.size, extra) != 0)
        return -ENOSPC;
    ledger.size += extra;
    return 0;
}

/* The descriptor is not kept, since programs close descriptors that they do not know. The mapping
 * keeps the lock, which so lasts exactly as long as this process image. */
static int map_file(int fd)
{
    long result = KERNEL_CALL(SYS_flock, fd, LOCK_EX | LOCK_NB);

    if (result == 0)
        result = KERNEL_CALL(SYS_ftruncate, fd, ledger.capacity);
    if (result < 0)
        return (int)result;
    ledger.base = memory_map(NULL, ledger.capacity, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    if (!ledger.base)
        return -ENOMEM;
    /* Reading ahead would fill the page cache with zeros. */
    KERNEL_CALL(SYS_madvise, ledger.base, ledger.capacity, MADV_RANDOM);
    if (grow(GROWTH_STEP) == 0)
        return 0;
    memory_release(ledger.base, ledger.capacity);
    ledger.base = NULL;
    return -ENOSPC;
}

static int create_file(uint64_t process_id)
{
    char name[32];

    if (!folder_attach(FOLDER_MADE_IF_NEEDED))
        return -ENOENT;
    ledger.capacity = MIN(ledger.capacity, soft_limit(RLIMIT_FSIZE) / GROWTH_STEP * GROWTH_STEP);
    if (ledger.capacity == 0)
        return -EFBIG;
    snprintf(name, sizeof(name), LEDGER_FILE_PREFIX "%016" PRIx64, process_id);
    folder_file_path(name, ledger.path);
    int fd = kernel_open(ledger.path, O_RDWR | O_CREAT | O_EXCL);
    int result = fd < 0 ? fd : map_file(fd);
    if (fd >= 0)
        kernel_close(fd);
    if (result)
        ledger_remove_file();
    return result;
}

int ledger_create(const struct ledger_header *header, int *file_error)
{
    /* Under a limit on address space, most of that must stay the program's. */
    size_t capacity = MIN(ADDRESS_SPACE, roundup(soft_limit(RLIMIT_AS) / 32, GROWTH_STEP));

    ledger.capacity = capacity;
    ledger.may_grow = true;
    *file_error = create_file(header->process.id);
    if (*file_error) {
        ledger.capacity = capacity;
        ledger.base = memory_reserve(NULL, capacity);
        if (!ledger.base)
            return -ENOMEM;
        grow(GROWTH_STEP);
    }
    memory_keep_from_children(ledger.base, ledger.capacity);
    memcpy(ledger.base, header, sizeof(*header));
    ledger_header()->used = LEDGER_FIRST_ENTRY;
    ledger_header()->process.has_ledger_file = ledger_is_on_file() && folder_is_read_by_launcher();
    ledger_header()->magic = LEDGER_MAGIC;
    return 0;
}

/* Under the lock: a zeroed entry, which readers do not see before `publish`. */
static void *claim(enum ledger_entry_kind kind, size_t size)
{
    size_t used = atomic_load(&ledger_header()->used);

    size = roundup(size, LEDGER_ALIGNMENT);
    if (used + size + NOTICE_ROOM > ledger.size && grow(GROWTH_STEP) != 0 &&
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

struct ledger_row *ledger_add_row(const struct ledger_row *row, const char *name, size_t length)
{
    const size_t skipped = sizeof(row->entry);

    spinlock_take(&ledger.lock);
    struct ledger_row *added = claim(LEDGER_ROW, sizeof(*row) + length + 1);
    if (added) {
        memcpy((char *)added + skipped, (const char *)row + skipped, sizeof(*row) - skipped);
        memcpy(added->name, name, length);
        publish(&added->entry);
    }
    spinlock_release(&ledger.lock);
    return added;
}

struct ledger_call *ledger_add_call(const struct ledger_call *call, const char *site)
{
    const size_t skipped = sizeof(call->entry), site_size = strlen(site) + 1;

    spinlock_take(&ledger.lock);
    struct ledger_call *added = claim(LEDGER_CALL, sizeof(*call) + site_size);
    if (added) {
        memcpy((char *)added + skipped, (const char *)call + skipped, sizeof(*call) - skipped);
        memcpy(added->site, site, site_size);
        publish(&added->entry);
    }
    spinlock_release(&ledger.lock);
    return added;
}

struct ledger_call *ledger_call_at(uint32_t offset)
{
    return offset ? (struct ledger_call *)(ledger.base + offset) : NULL;
}

struct observation *ledger_observation_of(struct ledger_row *row)
{
    if (row->observation_offset)
        return &((struct ledger_observation *)(ledger.base + row->observation_offset))->observation;
    spinlock_take(&ledger.lock);
    struct ledger_observation *added = claim(LEDGER_OBSERVATION, sizeof(*added));
    if (added)
        publish(&added->entry);
    spinlock_release(&ledger.lock);
    row->observation_offset = ledger_offset_of(added);
    return added ? &added->observation : NULL;
}

uint32_t ledger_offset_of(const void *entry)
{
    return entry ? (uint32_t)((const char *)entry - ledger.base) : 0;
}

struct ledger_row *ledger_row_at(uint32_t offset)
{
    return offset ? (struct ledger_row *)(ledger.base + offset) : NULL;
}

/* Returns 0, or -ENOSPC if the kind has had its share of notices. */
static int add_notice_locked(enum notice_kind kind, const char *region, size_t length,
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
            return 0;
        }
        if (strncmp(known->region, region, length) == 0 && !known->region[length] &&
            strncmp(known->detail, detail, sizeof(known->detail) - 1) == 0)
            return 0;
    }
    return -ENOSPC;
}

void ledger_add_notice(enum notice_kind kind, const char *region, size_t length, const char *detail)
{
    spinlock_take(&ledger.lock);
    if (add_notice_locked(kind, region, MIN(length, REGION_NAME_MAX), detail) != 0)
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
