#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/files/folder.h"
#include "common/machine/name.h"
#include "common/store/store.h"

static int write_machine(FILE *file, const void *context)
{
    const struct machine *machine = context;
    json_object *object = json_object_new_object();
    struct machine_name name;

    if (!object)
        return -ENOMEM;
    machine_name_derive(machine, &name);
    json_put_text(object, "arch", machine->arch);
    json_put_text(object, "config_hash", name.hash);
    json_put_text(object, "hash_input", name.hash_input);
    json_object *levels = json_put(object, "memory_levels", json_object_new_array());
    for (size_t i = 0; i < machine->level_count; i++) {
        json_object *level = json_put(levels, NULL, json_object_new_object());

        json_put_count(level, "instances", machine->levels[i].instances);
        json_put_text(level, "name", machine->levels[i].name);
        json_put_count(level, "num_sharing_threads", machine->levels[i].sharing_threads);
        json_put_count(level, "size_bytes", machine->levels[i].size_bytes);
    }
    json_put_text(object, "model_name", machine->model_name);
    json_put_text(object, "vendor", machine->vendor);

    const char *text = json_object_to_json_string_ext(
        object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
    int result = !text ? -ENOMEM : fprintf(file, "%s\n", text) < 0 ? -errno : 0;
    json_object_put(object);
    return result;
}

int store_machine(const char *folder, const struct machine *machine)
{
    char *path = text_format("%s/machine.json", folder);
    int result = path ? 0 : -ENOMEM;

    if (path && access(path, F_OK) != 0)
        result = results_write_file(path, write_machine, machine);
    free(path);
    return result;
}
