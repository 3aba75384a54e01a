#include "common/store/catalog.h"

#include <dirent.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/files/folder.h"

/* How long a refresh waits for another one. Most take far less, and a caller that has just written
 * a file expects to see it. */
#define REFRESH_WAIT_NS (100 * NS_PER_MS)

void catalog_init(struct catalog *catalog, const char *results_dir)
{
    *catalog = (struct catalog){ .results_dir = results_dir,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .refresh_lock = PTHREAD_MUTEX_INITIALIZER };
}

static void machine_free(struct stored_machine *machine)
{
    stored_benchmarks_clear(&machine->benchmarks);
    stored_runs_clear(&machine->runs);
    free(machine->benchmarks_file.path);
    free(machine->runs_file.path);
    free(machine->folder);
    free(machine->name);
    free(machine);
}

void catalog_clear(struct catalog *catalog)
{
    while (catalog->machine_count)
        machine_free(catalog->machines[--catalog->machine_count]);
    free(catalog->machines);
    catalog->machines = NULL;
}

static int compare_names(const void *left, const void *right)
{
    const struct stored_machine *a = *(void *const *)left, *b = *(void *const *)right;

    return strcmp(a->name, b->name);
}

static int add_machine(struct catalog *catalog, const char *entry)
{
    struct stored_machine *machine = calloc(1, sizeof(*machine));
    int result = -ENOMEM;

    if (!machine)
        return result;
    machine->name = text_as_utf8(entry);
    machine->folder = text_format("%s/%s", catalog->results_dir, entry);
    machine->benchmarks_file.path =
        text_format("%s/%s/" BENCHMARKS_FILE, catalog->results_dir, entry);
    machine->runs_file.path = text_format("%s/%s/" APPLICATIONS_FILE, catalog->results_dir, entry);
    pthread_mutex_lock(&catalog->lock);
    if (machine->name && machine->folder && machine->benchmarks_file.path &&
        machine->runs_file.path)
        result = ARRAY_APPEND(catalog->machines, catalog->machine_count, machine);
    if (result == 0)
        qsort(catalog->machines, catalog->machine_count, sizeof(void *), compare_names);
    pthread_mutex_unlock(&catalog->lock);
    if (result)
        machine_free(machine);
    return result;
}

static bool is_wanted(const struct catalog *catalog, const struct dirent *entry)
{
    if (entry->d_type == DT_REG || !results_name_is_safe(entry->d_name) ||
        strcmp(entry->d_name, UNFINISHED_FOLDER) == 0)
        return false;
    return !catalog->only_machine || strcmp(entry->d_name, catalog->only_machine) == 0;
}

/* Only the thread that refreshes changes the catalog, so it needs no lock to look. */
static int add_new_machines(struct catalog *catalog)
{
    DIR *folder = opendir(catalog->results_dir);
    int result = 0;

    if (!folder)
        return -errno;
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));) {
        char *name = text_as_utf8(entry->d_name);

        if (is_wanted(catalog, entry) && !catalog_find(catalog, name))
            result = add_machine(catalog, entry->d_name);
        free(name);
    }
    closedir(folder);
    return result;
}

static void refresh_benchmarks(struct catalog *catalog, struct stored_machine *machine)
{
    struct followed_file file = machine->benchmarks_file;
    struct stored_benchmarks read = { 0 }, old = machine->benchmarks;

    if (!stored_benchmarks_read(&file, &read))
        return;
    if (catalog->logs_problems)
        followed_file_log(&file, machine->benchmarks_file.reader.line);
    pthread_mutex_lock(&catalog->lock);
    machine->benchmarks = read;
    machine->benchmarks_file = file;
    catalog->revision++;
    pthread_mutex_unlock(&catalog->lock);
    stored_benchmarks_clear(&old);
}

static void refresh_runs(struct catalog *catalog, struct stored_machine *machine)
{
    struct followed_file file = machine->runs_file;
    struct stored_runs read = { 0 }, all = { 0 }, old = { 0 };
    enum file_change change = stored_runs_read(&file, machine->folder, &read);

    if (change == FILE_UNCHANGED)
        return;
    if (catalog->logs_problems)
        followed_file_log(&file, change == FILE_GREW ? machine->runs_file.reader.line : 0);
    if (change == FILE_READ_ANEW)
        stored_runs_merge(&all, &read);
    pthread_mutex_lock(&catalog->lock);
    if (change == FILE_READ_ANEW) {
        old = machine->runs;
        machine->runs = all;
        machine->generation++;
    } else {
        stored_runs_merge(&machine->runs, &read);
    }
    machine->runs_file = file;
    catalog->revision++;
    pthread_mutex_unlock(&catalog->lock);
    stored_runs_clear(&old);
}

static int refresh(struct catalog *catalog)
{
    int result = add_new_machines(catalog);

    for (size_t i = 0; i < catalog->machine_count; i++) {
        refresh_benchmarks(catalog, catalog->machines[i]);
        if (!catalog->skips_runs)
            refresh_runs(catalog, catalog->machines[i]);
    }
    return result;
}

int catalog_refresh(struct catalog *catalog)
{
    pthread_mutex_lock(&catalog->refresh_lock);
    int result = refresh(catalog);
    pthread_mutex_unlock(&catalog->refresh_lock);
    return result;
}

void catalog_refresh_unless_busy(struct catalog *catalog)
{
    uint64_t deadline_ns = clock_ns(CLOCK_REALTIME) + REFRESH_WAIT_NS;
    const struct timespec deadline = { (time_t)(deadline_ns / NS_PER_S),
                                       (long)(deadline_ns % NS_PER_S) };

    if (pthread_mutex_timedlock(&catalog->refresh_lock, &deadline) != 0)
        return;
    refresh(catalog);
    pthread_mutex_unlock(&catalog->refresh_lock);
}

const struct stored_machine *catalog_find(const struct catalog *catalog, const char *name)
{
    for (size_t i = 0; name && i < catalog->machine_count; i++) {
        if (strcmp(catalog->machines[i]->name, name) == 0)
            return catalog->machines[i];
    }
    return NULL;
}

const struct stored_machine *catalog_machine_of(const struct catalog *catalog,
                                                const struct stored_run *run)
{
    size_t i = 0;

    while (strcmp(catalog->machines[i]->folder, run->folder) != 0)
        i++;
    return catalog->machines[i];
}

int stored_machine_roofs(const struct stored_machine *machine, const struct stored_run *run,
                         const struct roof_filter *filter, struct roofs *roofs)
{
    *roofs = (struct roofs){ 0 };
    int result = machine ? stored_benchmarks_roofs(&machine->benchmarks, filter, roofs) : 0;
    if (result == 0 && run->isa >= 0)
        roofs_prefer_isa(roofs, (enum isa)run->isa);
    return result;
}

json_object *catalog_to_json(const struct catalog *catalog)
{
    json_object *object = json_object_new_object();
    json_object *machines = json_put(object, "machines", json_object_new_array());
    json_object *problems = json_put(object, "problems", json_object_new_array());

    for (size_t i = 0; i < catalog->machine_count; i++) {
        const struct stored_machine *machine = catalog->machines[i];
        const struct followed_file *files[] = { &machine->benchmarks_file, &machine->runs_file };

        for (size_t f = 0; f < ARRAY_LENGTH(files); f++)
            followed_file_put_problems(files[f], files[f]->path + strlen(catalog->results_dir) + 1,
                                       problems);
        if (!machine->benchmarks.count && !machine->runs.count)
            continue;
        json_object *item = json_put(machines, NULL, json_object_new_object());
        json_put_text(item, "name", machine->name);
        json_put(item, "benchmarks", stored_benchmarks_to_json(&machine->benchmarks));
        json_put_count(item, "run_count", machine->runs.count);
        if (machine->runs.count)
            json_put(item, "newest_run", stored_run_to_json(machine->runs.items[0]));
    }
    return object;
}
