#include "preload/hooks/forward.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "preload/base/memory.h"
#include "preload/code/dynamic.h"
#include "preload/engine/gate.h"
#include "preload/hooks/hooks.h"

DEFINE_NEXT(dlclose)

struct functions {
    uintptr_t start, end; /* of the object that they serve */
    uint32_t unloadings;  /* when they were found */
    void *items[FORWARD_FUNCTIONS_MAX];
};

struct forwards_of_object {
    _Atomic uint32_t version; /* odd while it changes */
    struct functions functions;
};

static _Atomic uint32_t unloadings;

void forwards_note_unloading(void)
{
    unloadings++;
}

void forwards_prepare(struct forwards *forwards)
{
    if (!library_symbol(RTLD_NEXT, forwards->names[0]))
        return;
    for (size_t i = 0; forwards->names[i]; i++)
        forwards->linked[i] = library_symbol(RTLD_NEXT, forwards->names[i]);
}

struct search {
    const struct forwards *forwards;
    uintptr_t code;
    size_t index; /* of a function that must be found */
    struct functions found;
    struct dynamic_tables tables;
    const char *path; /* of the object; NULL for generated code */
    size_t objects_to_skip;
};

static int find_object(struct dl_phdr_info *info, UNUSED size_t size, void *context)
{
    struct search *search = context;

    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;

        if (segment->p_type != PT_LOAD || search->code - start >= segment->p_memsz)
            continue;
        search->found.start = start;
        search->found.end = start + segment->p_memsz;
        search->tables = dynamic_tables_of(info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum);
        search->path = info->dlpi_name;
        return 1;
    }
    return 0;
}

static bool is_ours(const void *address)
{
    Dl_info own, other;

    return dladdr((void *)is_ours, &own) && dladdr(address, &other) &&
           own.dli_fbase == other.dli_fbase;
}

/* Returns whether the scope has the function that is wanted. */
static bool take_from_scope(struct search *search, void *scope)
{
    const char *const *names = search->forwards->names;
    void *wanted = library_symbol(scope, names[search->index]);

    if (!wanted || is_ours(wanted))
        return false;
    for (size_t i = 0; names[i]; i++)
        search->found.items[i] = library_symbol(scope, names[i]);
    return true;
}

static bool take_from_library(struct search *search, const char *path)
{
    void *library = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    if (!library)
        return false;
    bool has_it = take_from_scope(search, library);
    next_dlclose()(library);
    return has_it;
}

/* A slot that is not yet bound leads into the object's own stubs, and to no symbol's start. */
static bool take_as_slots_are_bound(struct search *search, struct relocations relocations)
{
    const struct dynamic_tables *tables = &search->tables;

    for (size_t i = 0; i < relocations.count; i++) {
        const char *name =
            tables->names + dynamic_symbol_of(tables, &relocations.items[i])->st_name;
        Dl_info info;

        if (!starts_with_any(name, search->forwards->prefixes))
            continue;
        void *value;
        memcpy(&value, (void *)(tables->bias + relocations.items[i].r_offset), sizeof(value));
        if (dladdr(value, &info) && info.dli_saddr == value && !is_ours(value) &&
            take_from_library(search, info.dli_fname))
            return true;
    }
    return false;
}

static int find_path(struct dl_phdr_info *info, UNUSED size_t size, void *context)
{
    struct search *search = context;

    search->path = info->dlpi_name;
    return search->objects_to_skip-- == 0;
}

/* The loader's list must not be held while a library is opened. */
static void take_from_any_library(struct search *search)
{
    for (size_t object = 0;; object++) {
        search->objects_to_skip = object;
        if (!dl_iterate_phdr(find_path, search) || take_from_library(search, search->path))
            return;
    }
}

/* The library that the object's other calls go to comes first. Where none is bound yet, they will
 * be in the loader's order. */
static void search_for_object(void *data, UNUSED size_t number)
{
    struct search *search = data;

    search->found = (struct functions){ search->code, search->code + 1, unloadings, { 0 } };
    dl_iterate_phdr(find_object, search);
    if (!take_as_slots_are_bound(search, search->tables.of_calls) &&
        !take_as_slots_are_bound(search, search->tables.of_data) &&
        !take_from_scope(search, RTLD_NEXT) && !take_from_library(search, search->path))
        take_from_any_library(search);
}

static void *find_remembered(const struct forwards *forwards, size_t index, uintptr_t code)
{
    for (size_t i = 0, count = MIN(forwards->object_count, FORWARD_OBJECTS_MAX); i < count; i++) {
        const struct forwards_of_object *object = &forwards->objects[i];
        uint32_t version = atomic_load_explicit(&object->version, memory_order_acquire);
        const struct functions *known = &object->functions;

        if (code < known->start || code >= known->end || known->unloadings != unloadings)
            continue;
        void *function = known->items[index];
        atomic_thread_fence(memory_order_acquire);
        if (version % 2 == 0 && version == object->version)
            return function;
    }
    return NULL;
}

/* One that finds the lock taken does without, since a fork can leave it so. */
static void remember(struct forwards *forwards, const struct functions *found)
{
    static spinlock lock;

    if (!spinlock_try(&lock))
        return;
    if (!forwards->objects)
        forwards->objects = memory_reserve(NULL, FORWARD_OBJECTS_MAX * sizeof(*forwards->objects));
    if (forwards->objects) {
        size_t count = forwards->object_count, slot = 0;

        while (slot < MIN(count, FORWARD_OBJECTS_MAX) &&
               forwards->objects[slot].functions.unloadings == unloadings)
            slot++;
        struct forwards_of_object *object =
            &forwards->objects[slot < FORWARD_OBJECTS_MAX ? slot : count % FORWARD_OBJECTS_MAX];
        object->version++;
        object->functions = *found;
        object->version++;
        forwards->object_count += slot == MIN(count, FORWARD_OBJECTS_MAX);
    }
    spinlock_release(&lock);
}

void *forwards_find_for_object(struct forwards *forwards, size_t index, const void *code)
{
    enum { EXIT_OF_LOADER = 127 };
    void *function = find_remembered(forwards, index, (uintptr_t)code);

    if (function)
        return function;
    struct search search = { .forwards = forwards, .code = (uintptr_t)code, .index = index };
    gate_call(search_for_object, &search, 0);
    /* The gate drops a call that interrupts another. */
    if (!search.found.end)
        search_for_object(&search, 0);
    if (!search.found.items[index]) {
        dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
                program_invocation_name, forwards->names[index]);
        _exit(EXIT_OF_LOADER);
    }
    remember(forwards, &search.found);
    return search.found.items[index];
}
