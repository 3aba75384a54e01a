#include "daemon/collector/symbols/places.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/text.h"
#include "common/points/code_points.h"
#include "daemon/collector/symbols/elf_file.h"

/* libdw and the demangler keep large tables on the stack, and recurse as deep as templates nest.
 * The dashboard's threads have only 100 KB. */
enum { LOOKUP_STACK_BYTES = 32 << 20 };

/* The entries of all three trees start with their key, which they own. */
struct file {
    char *key;
    uint64_t samples;
    struct elf_file *elf; /* NULL while it is not open */
    bool is_unusable, was_warned_of;
};

struct function {
    char *key; /* its name and its file's key */
    uint64_t samples;
};

struct known_site {
    char *key;        /* the name of its rows */
    struct site site; /* borrows from the key */
    struct file *file;
    struct function *function; /* NULL until its file is worth opening */
    struct code_place place;   /* has only the function's name until that is worth more */
};

static int compare_keys(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Finds the entry or adds a zeroed one, and takes ownership of `key`. NULL when out of memory. */
static void *entry_for(void **tree, char *key, size_t size)
{
    void **found = key ? tfind(&key, tree, compare_keys) : NULL;
    char **entry = key && !found ? calloc(1, size) : NULL;

    if (entry) {
        *entry = key;
        if (tsearch(entry, tree, compare_keys))
            return entry;
    }
    free(entry);
    free(key);
    return found ? *found : NULL;
}

static struct known_site *site_of(struct place_finder *finder, const struct run_row *row)
{
    struct known_site *known = entry_for(&finder->sites, strdup(row->row.name), sizeof(*known));

    if (!known || known->file)
        return known;
    if (!site_parse(known->key, &known->site))
        known->site = (struct site){ .path = "" };
    known->file = entry_for(&finder->files,
                            text_format("%" PRIx64 " %s", known->site.build_id, known->site.path),
                            sizeof(struct file));
    return known->file ? known : NULL;
}

static void close_unless_kept(const void *node, VISIT visit, void *kept)
{
    struct file *file = *(struct file *const *)node;

    if (file != kept && (visit == postorder || visit == leaf)) {
        elf_file_close(file->elf);
        file->elf = NULL;
    }
}

/* An open file and its debug files hold descriptors and address space, which under a tight limit
 * the next file needs, and so does storing the run. */
static void make_room(struct place_finder *finder, struct file *kept)
{
    if (limits_find_shortage((struct needs){ .descriptors = 8, .megabytes = 64 }))
        twalk_r(finder->files, close_unless_kept, kept);
}

/* Borrowed until the next call. NULL if the file cannot be used. */
static struct elf_file *elf_of(struct place_finder *finder, const struct known_site *known)
{
    struct file *file = known->file;

    make_room(finder, file);
    if (!file->elf && !file->is_unusable && *known->site.path == '/') {
        file->elf = elf_file_open(known->site.path, known->site.build_id);
        file->is_unusable = !file->elf;
    }
    return file->elf;
}

static int find_function(struct place_finder *finder, struct known_site *known)
{
    const struct site *site = &known->site;
    struct file *file = known->file;
    struct elf_file *elf = elf_of(finder, known);

    free(known->place.function);
    known->place.function = elf ? elf_file_function(elf, site->function) : NULL;
    if (!known->place.function)
        known->place.function =
            *site->path ? text_format("%s+0x%" PRIx32, text_base_name(site->path), site->function)
                        : strdup("(MPI and OpenMP libraries)");
    if (known->place.function)
        known->function =
            entry_for(&finder->functions, text_format("%s %s", known->place.function, file->key),
                      sizeof(struct function));
    return known->function ? 0 : -ENOMEM;
}

static void find_lines(struct place_finder *finder, struct known_site *known)
{
    const struct site *site = &known->site;
    struct elf_file *elf = elf_of(finder, known);
    struct code_place *place = &known->place;

    place->module = strdup(text_base_name(site->path));
    place->source = elf ? elf_file_function_source(elf, site->function) : NULL;
    if (!site->loop)
        return;
    place->loop =
        (elf ? elf_file_line(elf, site->loop) : NULL) ?: text_format("0x%" PRIx32, site->loop);
    place->inlined = elf ? elf_file_inlined(elf, site->loop) : NULL;
}

static void warn_of_unusable_file(const struct known_site *known, struct warnings *warnings)
{
    struct file *file = known->file;

    if (!warnings || !file->is_unusable || file->was_warned_of)
        return;
    file->was_warned_of = true;
    warnings_add(warnings, text_format("%s has changed since it ran, or cannot be read on the "
                                       "collector's host, so its functions have addresses for "
                                       "names; keep it in place until the run is stored",
                                       known->site.path));
}

static int find_functions(struct place_finder *finder, struct run *run, struct known_site **sites)
{
    for (size_t i = 0; i < run->row_count; i++) {
        if (run->rows[i]->row.kind != ROW_CODE)
            continue;
        if (!(sites[i] = site_of(finder, run->rows[i])))
            return -ENOMEM;
        sites[i]->file->samples = 0;
    }
    for (size_t i = 0; i < run->row_count; i++) {
        if (sites[i])
            sites[i]->file->samples += run->rows[i]->row.calls;
    }
    for (size_t i = 0; i < run->row_count; i++) {
        if (sites[i] && sites[i]->file->samples < CODE_SAMPLES_MIN)
            sites[i] = NULL;
        if (sites[i] && !sites[i]->function && find_function(finder, sites[i]))
            return -ENOMEM;
        if (sites[i])
            sites[i]->function->samples = 0;
    }
    return 0;
}

static int find_places(struct place_finder *finder, struct run *run, struct warnings *warnings)
{
    struct known_site **sites = calloc(run->row_count + 1, sizeof(void *));
    int result = sites ? find_functions(finder, run, sites) : -ENOMEM;

    for (size_t i = 0; result == 0 && i < run->row_count; i++) {
        if (sites[i])
            sites[i]->function->samples += run->rows[i]->row.calls;
    }
    for (size_t i = 0; result == 0 && i < run->row_count; i++) {
        if (!sites[i] || sites[i]->function->samples < CODE_SAMPLES_MIN)
            continue;
        if (!sites[i]->place.module)
            find_lines(finder, sites[i]);
        if (!run->rows[i]->place)
            result = run_place_row(run, run->rows[i], &sites[i]->place);
        warn_of_unusable_file(sites[i], warnings);
    }
    make_room(finder, NULL);
    free(sites);
    return result;
}

struct lookup {
    struct place_finder *finder;
    struct run *run;
    struct warnings *warnings;
    int result;
};

static void *look_up(void *context)
{
    struct lookup *lookup = context;

    lookup->result = find_places(lookup->finder, lookup->run, lookup->warnings);
    return NULL;
}

static bool look_up_on_large_stack(struct lookup *lookup)
{
    pthread_attr_t attributes;
    pthread_t thread;

    if (pthread_attr_init(&attributes))
        return false;
    bool has_started = pthread_attr_setstacksize(&attributes, LOOKUP_STACK_BYTES) == 0 &&
                       pthread_create(&thread, &attributes, look_up, lookup) == 0;
    pthread_attr_destroy(&attributes);
    if (has_started)
        pthread_join(thread, NULL);
    return has_started;
}

int places_find(struct place_finder *finder, struct run *run, struct warnings *warnings)
{
    struct lookup lookup = { finder, run, warnings, -ENOMEM };

    if (!run->has_other_rows)
        return 0;
    /* Where limits allow no more threads, the main one's stack can still grow. */
    if (!look_up_on_large_stack(&lookup) && gettid() == getpid())
        look_up(&lookup);
    return lookup.result;
}

static void free_entry(void *entry)
{
    free(*(char **)entry);
    free(entry);
}

static void free_file(void *file)
{
    elf_file_close(((struct file *)file)->elf);
    free_entry(file);
}

static void free_site(void *site)
{
    code_place_free(&((struct known_site *)site)->place);
    free_entry(site);
}

void place_finder_clear(struct place_finder *finder)
{
    tdestroy(finder->sites, free_site);
    tdestroy(finder->functions, free_entry);
    tdestroy(finder->files, free_file);
    *finder = (struct place_finder){ 0 };
}
