#include "common/store/catalog.h"

#include <dirent.h>

#include "common/base/array.h"
#include "common/base/text.h"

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

/* Without memory the machine is left for the next refresh. */
static void add_machine(struct catalog *catalog, const char *entry)
{
    struct stored_machine *machine = calloc(1, sizeof(*machine));

    if (!machine)
        return;
    machine->name = text_as_utf8(entry);
    machine->folder = text_format("%s/%s", catalog->results_dir, entry);
    machine->benchmarks_file = (struct followed_file){
        .path = text_format("%s/%s/" BENCHMARKS_FILE, catalog->results_dir, entry),
        .keep = stored_benchmarks_add,
        .context = &machine->benchmarks,
        .forget = stored_benchmarks_clear,
    };
    machine->runs_file = (struct followed_file){
        .path = text_format("%s/%s/" APPLICATIONS_FILE, catalog->results_dir, entry),
        .keep = stored_runs_add,
        .context = &machine->runs,
        .forget = stored_runs_clear,
    };
    if (!machine->name || !machine->folder || !machine->benchmarks_file.path ||
        !machine->runs_file.path ||
        ARRAY_APPEND(catalog->machines, catalog->machine_count, machine))
        machine_free(machine);
}

static void add_new_machines(struct catalog *catalog)
{
    DIR *folder = opendir(catalog->results_dir);

    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_type == DT_REG || !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        char *name = text_as_utf8(entry->d_name);
        if (name && !catalog_find(catalog, name))
            add_machine(catalog, entry->d_name);
        free(name);
    }
    if (folder)
        closedir(folder);
}

void catalog_refresh(struct catalog *catalog)
{
    add_new_machines(catalog);
    for (size_t i = 0; i < catalog->machine_count; i++) {
        struct stored_machine *machine = catalog->machines[i];

        catalog->revision += followed_file_refresh(&machine->benchmarks_file);
        if (followed_file_refresh(&machine->runs_file)) {
            stored_runs_sort_newest_first(&machine->runs);
            catalog->revision++;
        }
    }
}

void catalog_clear(struct catalog *catalog)
{
    while (catalog->machine_count)
        machine_free(catalog->machines[--catalog->machine_count]);
    free(catalog->machines);
    catalog->machines = NULL;
}

struct stored_machine *catalog_find(const struct catalog *catalog, const char *name)
{
    for (size_t i = 0; name && i < catalog->machine_count; i++) {
        if (strcmp(catalog->machines[i]->name, name) == 0)
            return catalog->machines[i];
    }
    return NULL;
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
