#include "preload/dbi/modules.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "preload/dbi/kernel.h"
#include "preload/guest.h"

enum { MODULE_CAPACITY = 4096, WATCH_CAPACITY = 1024, TEXT_SIZE = 8192, PATHS_SIZE = 1 << 19 };

static struct {
    spinlock lock;
    uint32_t generation;       /* at which it was read */
    _Atomic uint32_t readings; /* odd during one */
    size_t count;
    struct module modules[MODULE_CAPACITY];
    char text[TEXT_SIZE];
    size_t paths_size;
    char paths[PATHS_SIZE]; /* each one that was ever seen, once */
} map;

static _Atomic uint32_t generation = 1;

/* Only ever appended to, so that hooks can read it without a lock. */
static struct module watched[WATCH_CAPACITY];
static _Atomic size_t watched_count;

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(name, *prefixes))
        prefixes++;
    return *prefixes;
}

enum module_kind module_kind_of(const char *path)
{
    static const char *const waiting[] = {
        "libgomp",     "libomp.", "libomp-",  "libiomp5",   "libnvomp",  "libcraymp",
        "libmpi.",     "libmpi_", "libmpich", "libmpifort", "libmpicxx", "libopen-pal",
        "libopen-rte", "libmca_", "mca_",     "libpmi",     "libucp.",   "libuct",
        "libucs.",     "libucm.", "libucc",   "libhcoll",   "libfabric", "libpsm",
        "libibverbs",  "libmlx",  "libxpmem", "libcxi",     NULL,
    };
    static const char *const support[] = {
        "libc.so",  "libc-2.",  "libm.so",  "libm-2.",     "libpthread",  "librt.so",  "librt-2.",
        "libdl.so", "libdl-2.", "ld-linux", "ld-2.",       "libgcc_s",    "libstdc++", "libevent",
        "libhwloc", "libnuma",  "[vdso]",   "libjemalloc", "libtcmalloc", NULL,
    };
    static const char *const virtual_machines[] = { "libjvm.so", "libnode.so", "libv8", NULL };
    const char *name = text_base_name(path);

    if (starts_with_any(name, waiting) || strstr(name, "-fi.so"))
        return MODULE_WAITING;
    if (starts_with_any(name, virtual_machines))
        return MODULE_VIRTUAL_MACHINE;
    return starts_with_any(name, support) ? MODULE_SUPPORT : MODULE_PROGRAM;
}

static char *skip_word(char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

static const char *keep_path(const char *path)
{
    size_t size = strlen(path) + 1;

    for (const char *kept = map.paths; kept < map.paths + map.paths_size;
         kept += strlen(kept) + 1) {
        if (strcmp(kept, path) == 0)
            return kept;
    }
    if (map.paths_size + size > PATHS_SIZE)
        return NULL;
    map.paths_size += size;
    return memcpy(map.paths + map.paths_size - size, path, size);
}

/* What a line of the mappings has to know of the one before it. */
struct previous_line {
    unsigned long inode;
    const void *header;
    struct module *unconfirmed; /* code that is a module if more of its file follows */
    enum module_kind kind;
};

/* A line reads: start-end rwxp offset device inode path. The loader maps an object in several
 * private parts, which tells it from a file of code that the program mapped itself. */
static void read_line(char *line, struct previous_line *previous)
{
    char *end_text;
    uintptr_t start = strtoul(line, &end_text, 16), end = strtoul(end_text + 1, NULL, 16);
    char *permissions = skip_word(line);
    char *inode_text = skip_word(skip_word(skip_word(permissions)));
    bool is_private = strnlen(permissions, 4) == 4 && permissions[3] == 'p';
    unsigned long inode = is_private ? strtoul(inode_text, NULL, 10) : 0;
    const char *path = skip_word(inode_text);
    bool continues_file = inode && inode == previous->inode;

    if (previous->unconfirmed && continues_file)
        previous->unconfirmed->kind = previous->kind;
    bool starts_file = *permissions == 'r' && strtoul(skip_word(permissions), NULL, 16) == 0;
    *previous = (struct previous_line){ .inode = inode,
                                        .header = starts_file      ? (const void *)start
                                                  : continues_file ? previous->header
                                                                   : NULL };
    if (strnlen(permissions, 4) < 4 || permissions[2] != 'x' || map.count == MODULE_CAPACITY)
        return;

    struct module *module = &map.modules[map.count++];
    *module = (struct module){ .start = start, .end = end, .kind = MODULE_GENERATED };
    if (!text_starts_with(permissions, "r-xp") || text_starts_with(path, "/memfd:"))
        return;
    module->path = keep_path(path);
    module->header = previous->header;
    bool is_ours = (uintptr_t)read_line >= start && (uintptr_t)read_line < end;
    previous->kind = is_ours ? MODULE_RUNTIME : module_kind_of(path);
    previous->unconfirmed = module;
    if (continues_file || strcmp(path, "[vdso]") == 0)
        module->kind = previous->kind;
}

/* The program may hold any lock of libc's, so this uses neither stdio nor the loader. */
static void read_map(void)
{
    long fd = KERNEL_CALL(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    struct previous_line previous = { 0 };
    size_t held = 0;
    long got;

    if (fd < 0)
        fd = KERNEL_CALL(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    map.generation = generation;
    map.count = 0;
    if (fd < 0)
        return;
    while ((got = KERNEL_CALL(SYS_read, fd, map.text + held, sizeof(map.text) - held)) > 0) {
        char *line = map.text, *newline;

        held += (size_t)got;
        while ((newline = memchr(line, '\n', held))) {
            *newline = '\0';
            read_line(line, &previous);
            held -= (size_t)(newline + 1 - line);
            line = newline + 1;
        }
        memmove(map.text, line, held);
    }
    KERNEL_CALL(SYS_close, fd);
}

static const struct module *search_map(uintptr_t pc)
{
    size_t low = 0, high = map.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (pc < map.modules[middle].start)
            high = middle;
        else if (pc >= map.modules[middle].end)
            low = middle + 1;
        else
            return &map.modules[middle];
    }
    return NULL;
}

static void watch(const struct module *module)
{
    size_t count = watched_count;

    for (size_t i = count; i-- > 0;) {
        if (watched[i].start <= module->start && module->end <= watched[i].end)
            return;
    }
    if (count == WATCH_CAPACITY)
        return;
    watched[count] = count + 1 < WATCH_CAPACITY ? *module : (struct module){ .end = UINTPTR_MAX };
    watched_count = count + 1;
}

bool modules_find(uintptr_t pc, struct module *module)
{
    spinlock_take(&map.lock);
    const struct module *found = map.generation == generation ? search_map(pc) : NULL;
    if (!found) {
        map.readings++;
        read_map();
        map.readings++;
        found = search_map(pc);
    }
    if (found) {
        *module = *found;
        watch(found);
    }
    spinlock_release(&map.lock);
    return found;
}

uint32_t modules_generation(void)
{
    return generation;
}

/* Hooks can take no lock, so a map that is being read counts as listing everything. */
static bool map_may_list(uintptr_t start, uintptr_t end)
{
    uint32_t readings = map.readings;

    for (size_t i = 0; i < map.count; i++) {
        if (map.modules[i].start < end && start < map.modules[i].end)
            return true;
    }
    return readings % 2 || readings != map.readings;
}

bool modules_note_change(uintptr_t start, size_t size)
{
    uintptr_t end = size > UINTPTR_MAX - start ? UINTPTR_MAX : start + size;

    for (size_t i = 0, count = watched_count; i < count; i++) {
        if (watched[i].start < end && start < watched[i].end) {
            generation++;
            return true;
        }
    }
    /* Nothing was translated from there, but the map may list it as it was. */
    if (map_may_list(start, end))
        modules_read_again();
    return false;
}

void modules_forget_parent(void)
{
    map.lock = false;
    map.readings = 0;
    generation++;
}

void modules_read_again(void)
{
    __atomic_store_n(&map.generation, 0, __ATOMIC_RELAXED);
}
