#include "preload/code/modules.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "preload/base/guest.h"
#include "preload/base/proc.h"
#include "preload/code/object.h"

enum {
    MODULE_CAPACITY = 4096,
    WATCH_CAPACITY = 1024,
    CLASSIFIED_CAPACITY = 512,
    PATHS_SIZE = 1 << 19
};

static struct {
    spinlock lock;
    uint32_t generation;       /* at which it was read */
    _Atomic uint32_t readings; /* odd during one */
    size_t count;
    struct module modules[MODULE_CAPACITY];
    char text[MAPS_BUFFER_SIZE];
    /* The latest modules whose symbols were read, which outlast a new reading of the mappings. */
    struct module classified[CLASSIFIED_CAPACITY];
    size_t classified_count;
    size_t paths_size;
    char paths[PATHS_SIZE]; /* each one that was ever seen, once */
} map;

static _Atomic uint32_t generation = 1;

/* Only ever appended to, so that hooks can read it without a lock. */
static struct module watched[WATCH_CAPACITY];
static _Atomic size_t watched_count;

static _Atomic unsigned holders, unloaders;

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
static void read_line(char *line, void *context)
{
    struct previous_line *previous = context;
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
    const void *header = continues_file ? previous->header : NULL;
    if (starts_file)
        header = (const void *)start;
    *previous = (struct previous_line){ .inode = inode, .header = header };
    if (strnlen(permissions, 4) < 4 || permissions[2] != 'x' || map.count == MODULE_CAPACITY)
        return;

    struct module *module = &map.modules[map.count++];
    *module = (struct module){ .start = start,
                               .end = end,
                               .kind = MODULE_GENERATED,
                               .is_readable = permissions[0] == 'r',
                               .is_writable = permissions[1] == 'w',
                               .is_private = is_private && !inode };
    if (!text_starts_with(permissions, "r-xp") || text_starts_with(path, "/memfd:"))
        return;
    module->path = keep_path(path);
    module->header = previous->header;
    module->inode = inode;
    bool is_ours = (uintptr_t)read_line >= start && (uintptr_t)read_line < end;
    previous->kind = is_ours ? MODULE_RUNTIME : MODULE_PROGRAM;
    previous->unconfirmed = module;
    if (continues_file || strcmp(path, "[vdso]") == 0)
        module->kind = previous->kind;
}

static void read_map(void)
{
    struct previous_line previous = { 0 };

    map.generation = generation;
    map.count = 0;
    proc_visit_mappings(map.text, read_line, &previous);
}

bool module_is_mapped(const struct module *module)
{
    uintptr_t page = module->header ? (uintptr_t)module->header : module->start;

    return KERNEL_CALL(SYS_msync, page, 1, MS_ASYNC) == 0;
}

static const struct module *classified_before(const struct module *module)
{
    for (size_t i = 0; i < MIN(map.classified_count, CLASSIFIED_CAPACITY); i++) {
        const struct module *known = &map.classified[i];

        if (known->header == module->header && known->inode == module->inode &&
            known->path == module->path)
            return known;
    }
    return NULL;
}

static struct dynamic_tables tables_of(const struct module *module)
{
    struct object object = object_of(module);

    return dynamic_tables_of(object.bias, object.segments, object.segment_count);
}

/* Only a module that is found gets its symbols read: another may be on its way in or out. */
static void classify(struct module *module)
{
    static const char *const yield[] = { "sched_yield", NULL };

    if (module->is_classified || module->kind != MODULE_PROGRAM)
        return;
    const struct module *known = classified_before(module);
    module->is_classified = true;
    if (known) {
        module->kind = known->kind;
        module->yield_slot = known->yield_slot;
    } else if (module_is_mapped(module)) {
        struct dynamic_tables tables = tables_of(module);

        module->kind = library_kind(module->path ? module->path : "", &tables);
        module->yield_slot = dynamic_import_slot(&tables, yield);
        map.classified[map.classified_count++ % CLASSIFIED_CAPACITY] = *module;
    }
}

enum library_pool module_pool(const struct module *module)
{
    if (module->kind != MODULE_PROGRAM)
        return NO_LIBRARY_POOL;
    struct dynamic_tables tables = tables_of(module);
    return library_pool_of(&tables);
}

bool module_has_loaders_slot(const struct module *module, uintptr_t address)
{
    struct dynamic_tables tables = tables_of(module);

    return dynamic_is_loaders_slot(&tables, address);
}

static struct module *search_map(uintptr_t pc)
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

int modules_find_known(uintptr_t pc, struct module *module)
{
    spinlock_take(&map.lock);
    struct module *found = map.generation == generation ? search_map(pc) : NULL;
    if (found) {
        classify(found);
        *module = *found;
        watch(found);
    }
    spinlock_release(&map.lock);
    return found ? 0 : -EFAULT;
}

int modules_find(uintptr_t pc, struct module *module)
{
    spinlock_take(&map.lock);
    struct module *found = map.generation == generation ? search_map(pc) : NULL;
    if (!found) {
        map.readings++;
        read_map();
        map.readings++;
        found = search_map(pc);
    }
    if (found) {
        classify(found);
        *module = *found;
        watch(found);
    }
    spinlock_release(&map.lock);
    return found ? 0 : -EFAULT;
}

const char *modules_find_jitdump(void)
{
    const char *found = NULL;

    spinlock_take(&map.lock);
    for (size_t i = 0; i < map.count && !found; i++) {
        const char *path = map.modules[i].path, *name = path ? text_base_name(path) : "";

        if (map.modules[i].kind == MODULE_GENERATED && text_starts_with(name, "jit-") &&
            strstr(name, ".dump"))
            found = path;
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
        __atomic_store_n(&map.generation, 0, __ATOMIC_RELAXED);
    return false;
}

int modules_hold(void)
{
    holders++;
    if (unloaders == 0)
        return 0;
    holders--;
    return -EBUSY;
}

void modules_release(void)
{
    holders--;
}

void modules_begin_unloading(void)
{
    unloaders++;
    while (holders > 0)
        KERNEL_CALL(SYS_sched_yield);
}

void modules_end_unloading(void)
{
    if (unloaders > 0) /* which a fork in between has reset */
        unloaders--;
}

void modules_forget_parent(void)
{
    map.lock = false;
    map.readings = 0;
    holders = unloaders = 0;
    generation++;
}
