#include "daemon/collector/symbols/places.h"

#include <inttypes.h>
#include <search.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/points/code_points.h"
#include "daemon/collector/symbols/generated_names.h"

/* Threads mostly agree on a site's culprits. */
enum { CULPRIT_LINES_MAX = 2 * CULPRIT_COUNT };

struct culprit_line {
    uint32_t address; /* 0 for a free one */
    bool was_asked_for;
    char *source;
};

struct known_site {
    const char *name; /* of its rows, which share it */
    struct site site; /* borrows from the name */
    uint64_t samples;
    struct code_place place; /* has only the function's name until that is worth more */
    bool is_hot;             /* its function has enough samples for a point */
    bool has_place;
    char *call_line; /* of the function that its loop was inlined from */
    bool is_one_of_copies;
    struct culprit_line culprit_lines[CULPRIT_LINES_MAX];
};

struct code_file {
    const char *path; /* borrowed from a site */
    uint64_t build_id;
    struct known_site **sites;
    size_t site_count;
    bool has_places;
    /* Errors of lookup_process_ask. After one, the file is not asked for the same again. */
    int names_error, lines_error;
};

static int compare_site_names(const void *left, const void *right)
{
    const struct known_site *a = left, *b = right;

    return COMPARE((uintptr_t)a->name, (uintptr_t)b->name);
}

static int compare_files(const void *left, const void *right)
{
    const struct code_file *a = left, *b = right;

    if (a->build_id != b->build_id)
        return COMPARE(a->build_id, b->build_id);
    return strcmp(a->path, b->path);
}

/* Finds the site's file, or adds it. NULL when out of memory. */
static struct code_file *file_of(struct place_finder *finder, const struct site *site)
{
    const struct code_file key = { .path = site->path, .build_id = site->build_id };
    struct code_file **found = tfind(&key, &finder->file_index, compare_files);

    if (found)
        return *found;
    struct code_file *file = malloc(sizeof(*file));
    if (!file)
        return NULL;
    *file = key;
    if (array_make_room(&finder->files, finder->file_count, sizeof(void *)) ||
        !tsearch(file, &finder->file_index, compare_files)) {
        free(file);
        return NULL;
    }
    finder->files[finder->file_count++] = file;
    return file;
}

static struct known_site *find_site(const struct place_finder *finder, const char *name)
{
    struct known_site **found =
        tfind(&(struct known_site){ .name = name }, &finder->site_index, compare_site_names);

    return found ? *found : NULL;
}

/* NULL when out of memory. */
static struct known_site *add_site(struct place_finder *finder, const char *name)
{
    struct known_site *known = calloc(1, sizeof(*known));

    if (!known)
        return NULL;
    known->name = name;
    if (!site_parse(name, &known->site))
        known->site = (struct site){ .path = "" };
    struct code_file *file = file_of(finder, &known->site);
    if (!file || array_make_room(&file->sites, file->site_count, sizeof(void *)) ||
        !tsearch(known, &finder->site_index, compare_site_names)) {
        free(known);
        return NULL;
    }
    file->sites[file->site_count++] = known;
    return known;
}

/* The one of that address, else a free one, else NULL. */
static struct culprit_line *culprit_line_for(struct known_site *known, uint32_t address)
{
    for (size_t i = 0; i < CULPRIT_LINES_MAX; i++) {
        if (known->culprit_lines[i].address == address || !known->culprit_lines[i].address)
            return &known->culprit_lines[i];
    }
    return NULL;
}

static void note_culprits(struct known_site *known, const struct observation *observation)
{
    for (enum culprit_kind kind = 0; kind < CULPRIT_COUNT; kind++) {
        uint32_t address = observation->culprits[kind].address;
        struct culprit_line *line = culprit_line_for(known, address);

        if (line && address)
            line->address = address;
    }
}

static void assign_culprit_lines(struct known_site *known, struct observation *observation)
{
    for (enum culprit_kind kind = 0; kind < CULPRIT_COUNT; kind++) {
        struct culprit *culprit = &observation->culprits[kind];
        const struct culprit_line *line = culprit_line_for(known, culprit->address);

        if (line && line->source)
            text_copy(culprit->source, sizeof(culprit->source), text_base_name(line->source));
    }
}

int places_note_sites(struct place_finder *finder, const struct run *run)
{
    for (size_t i = 0; i < finder->file_count; i++) {
        for (size_t j = 0; j < finder->files[i]->site_count; j++)
            finder->files[i]->sites[j]->samples = 0;
    }
    for (size_t i = 0; run->has_other_rows && i < run->row_count; i++) {
        const struct kept_row *row = &run->rows[i]->row;

        if (row->kind != ROW_CODE)
            continue;
        struct known_site *known = find_site(finder, row->name);
        if (!known)
            known = add_site(finder, row->name);
        if (!known)
            return -ENOMEM;
        known->samples += row->calls;
        if (row->evidence)
            note_culprits(known, &row->evidence->observation);
    }
    return 0;
}

/* The lookups that one file is about to get. */
struct batch {
    struct lookup_process *process;
    struct lookup *lookups;
    size_t count;
};

enum { LOOKUPS_PER_SITE_MAX = 4 + CULPRIT_LINES_MAX };

static void batch_add(struct batch *batch, enum lookup_kind kind, uint32_t address, char **result)
{
    batch->lookups[batch->count++] = (struct lookup){ kind, address, result };
}

/* Returns what lookup_process_ask does. */
static int batch_ask(const struct batch *batch, const struct code_file *file)
{
    struct lookup_file name = { .build_id = file->build_id };

    if (batch->count == 0 || *file->path != '/')
        return 0;
    text_copy(name.path, sizeof(name.path), file->path);
    return lookup_process_ask(batch->process, &name, batch->lookups, batch->count);
}

char *places_name_by_address(const struct site *site)
{
    if (text_starts_with(site->path, GENERATED_PREFIX))
        return generated_name(site->path + strlen(GENERATED_PREFIX));
    return text_format("%s+0x%" PRIx32, text_base_name(site->path), site->function);
}

/* Each MPI function also has its name for profilers, at the same address. */
void places_tidy_name(char *function)
{
    if (text_starts_with(function, "PMPI_"))
        memmove(function, function + 1, strlen(function));
}

enum readable_parts places_readable_parts(const struct place_finder *finder,
                                          const struct site *site)
{
    bool skips_lines = path_is_c_library(site->path);

    for (size_t i = 0; i < finder->file_count; i++) {
        const struct code_file *file = finder->files[i];

        if (file->build_id != site->build_id || strcmp(file->path, site->path) != 0)
            continue;
        if (file->names_error)
            return READS_NOTHING;
        skips_lines |= file->lines_error != 0;
    }
    return skips_lines ? READS_NAMES : READS_ALL;
}

static char *name_by_address(const struct known_site *known)
{
    const struct site *site = &known->site;

    if (strcmp(known->name, MPI_START_SITE_NAME) == 0)
        return strdup(MPI_START_FUNCTION_NAME);
    if (!*site->path)
        return strdup("(MPI and OpenMP libraries)");
    return places_name_by_address(site);
}

static int find_names(struct code_file *file, struct batch batch)
{
    for (size_t i = 0; i < file->site_count; i++) {
        struct known_site *known = file->sites[i];

        if (!known->place.function)
            batch_add(&batch, LOOKUP_FUNCTION, known->site.function, &known->place.function);
    }
    if (!file->names_error)
        file->names_error = batch_ask(&batch, file);
    for (size_t i = 0; i < file->site_count; i++) {
        struct known_site *known = file->sites[i];

        if (!known->place.function)
            known->place.function = name_by_address(known);
        if (!known->place.function)
            return -ENOMEM;
        places_tidy_name(known->place.function);
    }
    return 0;
}

static int compare_function_names(const void *left, const void *right)
{
    const struct known_site *const *a = left, *const *b = right;

    return strcmp((*a)->place.function, (*b)->place.function);
}

static uint64_t count_samples(struct known_site *const *sites, size_t count)
{
    uint64_t samples = 0;

    for (size_t i = 0; i < count; i++)
        samples += sites[i]->samples;
    return samples;
}

/* The parts and copies that a compiler made of a function have its name, and count together. */
static void find_hot_sites(struct code_file *file)
{
    struct known_site **sites = file->sites;

    qsort(sites, file->site_count, sizeof(void *), compare_function_names);
    for (size_t first = 0, end = 0; first < file->site_count; first = end) {
        while (end < file->site_count && compare_function_names(&sites[first], &sites[end]) == 0)
            end++;
        bool is_hot = count_samples(sites + first, end - first) >= CODE_SAMPLES_MIN;
        for (size_t i = first; i < end; i++)
            sites[i]->is_hot = is_hot;
    }
}

static int complete_place(struct known_site *known)
{
    struct code_place *place = &known->place;

    if (!place->module)
        place->module = strdup(text_starts_with(known->site.path, GENERATED_PREFIX)
                                   ? GENERATED_PREFIX
                                   : text_base_name(known->site.path));
    if (known->site.loop && !place->loop)
        place->loop = text_format("0x%" PRIx32, known->site.loop);
    if (!place->module || (known->site.loop && !place->loop))
        return -ENOMEM;
    known->has_place = true;
    return 0;
}

static void ask_for_culprit_lines(struct known_site *known, struct batch *batch)
{
    for (size_t i = 0; i < CULPRIT_LINES_MAX; i++) {
        struct culprit_line *line = &known->culprit_lines[i];

        if (line->address && !line->was_asked_for)
            batch_add(batch, LOOKUP_LINE, line->address, &line->source);
        line->was_asked_for = line->address != 0;
    }
}

static bool is_other_copy(const struct known_site *a, const struct known_site *b)
{
    return a->call_line && b->call_line && a->place.loop && b->place.loop && a->place.inlined &&
           b->place.inlined && strcmp(a->place.loop, b->place.loop) == 0 &&
           strcmp(a->call_line, b->call_line) != 0;
}

/* A loop that a function has inlined in several places, such as that of a forall, goes by the line
 * of each call. The sites are sorted by function. */
static int name_copies_by_their_calls(struct code_file *file)
{
    struct known_site **sites = file->sites;

    for (size_t i = 0; i < file->site_count; i++) {
        for (size_t j = i + 1;
             sites[i]->call_line && !sites[i]->has_place && j < file->site_count &&
             compare_function_names(&sites[i], &sites[j]) == 0;
             j++) {
            if (!sites[j]->has_place && is_other_copy(sites[i], sites[j]))
                sites[i]->is_one_of_copies = sites[j]->is_one_of_copies = true;
        }
    }
    for (size_t i = 0; i < file->site_count; i++) {
        if (!sites[i]->is_one_of_copies || !sites[i]->call_line || sites[i]->has_place)
            continue;
        free(sites[i]->place.loop);
        sites[i]->place.loop = strdup(sites[i]->call_line);
        if (!sites[i]->place.loop)
            return -ENOMEM;
    }
    return 0;
}

static int find_lines(struct code_file *file, struct batch batch)
{
    for (size_t i = 0; i < file->site_count; i++) {
        struct known_site *known = file->sites[i];
        struct code_place *place = &known->place;

        if (known->is_hot)
            ask_for_culprit_lines(known, &batch);
        if (!known->is_hot || known->has_place)
            continue;
        if (!place->source)
            batch_add(&batch, LOOKUP_FUNCTION_SOURCE, known->site.function, &place->source);
        if (known->site.loop && !place->loop)
            batch_add(&batch, LOOKUP_LOOP_LINE, known->site.loop, &place->loop);
        if (known->site.loop && !place->inlined)
            batch_add(&batch, LOOKUP_INLINED, known->site.loop, &place->inlined);
        if (known->site.loop && !known->call_line)
            batch_add(&batch, LOOKUP_CALL_LINE, known->site.loop, &known->call_line);
    }
    if (!file->names_error && !file->lines_error && !path_is_c_library(file->path))
        file->lines_error = batch_ask(&batch, file);
    if (name_copies_by_their_calls(file))
        return -ENOMEM;
    for (size_t i = 0; i < file->site_count; i++) {
        if (!file->sites[i]->is_hot)
            continue;
        if (complete_place(file->sites[i]))
            return -ENOMEM;
        file->has_places = true;
    }
    return 0;
}

/* The names come in a batch of their own, so that they outlive a failure on the lines. */
static int look_up_file(struct code_file *file, struct lookup_process *process)
{
    if (count_samples(file->sites, file->site_count) < CODE_SAMPLES_MIN)
        return 0;
    const struct batch empty = {
        .process = process,
        .lookups = calloc(LOOKUPS_PER_SITE_MAX * file->site_count + 1, sizeof(struct lookup)),
    };
    if (!empty.lookups)
        return -ENOMEM;
    int result = find_names(file, empty);
    if (result == 0) {
        find_hot_sites(file);
        result = find_lines(file, empty);
    }
    free(empty.lookups);
    return result;
}

int places_look_up(struct place_finder *finder, struct lookup_process *process)
{
    int result = 0;

    for (size_t i = 0; result == 0 && i < finder->file_count; i++)
        result = look_up_file(finder->files[i], process);
    return result;
}

int places_assign(const struct place_finder *finder, struct run *run)
{
    for (size_t i = 0; run->has_other_rows && i < run->row_count; i++) {
        struct run_row *row = run->rows[i];

        if (row->row.kind != ROW_CODE || (row->place && !row->row.evidence))
            continue;
        struct known_site *known = find_site(finder, row->row.name);
        if (!known || !known->has_place)
            continue;
        if (!row->place && run_place_row(run, row, &known->place))
            return -ENOMEM;
        if (row->row.evidence) {
            assign_culprit_lines(known, &row->row.evidence->observation);
            evidence_make_sound(row->row.evidence);
        }
    }
    return 0;
}

static char *word_error(const struct code_file *file)
{
    int error = file->names_error ? file->names_error : file->lines_error;
    const char *loss = file->names_error ? "have addresses for names" : "lack source lines";

    switch (error) {
    case -ESTALE:
        return text_format("%s has changed since it ran, or cannot be read on the collector's "
                           "host, so its functions %s; keep it in place until the run is stored",
                           file->path, loss);
    case -EBADMSG:
        return text_format("the debug information of %s is damaged, or in a form that libdw "
                           "cannot read, so its functions %s; build it again with -g",
                           file->path, loss);
    case -ENOMEM:
        return text_format("there was too little memory to read %s, so its functions %s; raise "
                           "ulimit -v and -d, or build it with -g1",
                           file->path, loss);
    case -ECHILD:
        return text_format("the process that read %s crashed, ran out of memory or was killed, so "
                           "its functions %s; build it again, with -g1 if it is very large",
                           file->path, loss);
    case -ETIMEDOUT:
        return text_format("reading %s took over %u s, so its functions %s; build it with -g1, or "
                           "set " ENV_LOOKUP_TIMEOUT " to more seconds for the collector",
                           file->path, lookup_timeout_s(), loss);
    default:
        return text_format("no process could be started to read %s (%s), so its functions %s; "
                           "raise ulimit -u and -n, and check that /proc is mounted",
                           file->path, strerror(-error), loss);
    }
}

void places_warn(const struct place_finder *finder, const struct run *run,
                 struct warnings *warnings)
{
    for (size_t i = 0; i < finder->file_count; i++) {
        const struct code_file *file = finder->files[i];

        /* A collector on another host often lacks the files, and regions can do without them. */
        if (run->has_regions && file->names_error == -ESTALE)
            continue;
        if (file->has_places && (file->names_error || file->lines_error))
            warnings_add(warnings, word_error(file));
    }
}

static void free_site(void *site)
{
    struct known_site *known = site;

    for (size_t i = 0; i < CULPRIT_LINES_MAX; i++)
        free(known->culprit_lines[i].source);
    free(known->call_line);
    code_place_free(&known->place);
    free(site);
}

static void free_file(void *file)
{
    free(((struct code_file *)file)->sites);
    free(file);
}

void place_finder_clear(struct place_finder *finder)
{
    tdestroy(finder->site_index, free_site);
    tdestroy(finder->file_index, free_file);
    free(finder->files);
    *finder = (struct place_finder){ 0 };
}
