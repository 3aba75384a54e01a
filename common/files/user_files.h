/* The small files that a service keeps for its user, each one JSON object. */
#pragma once

#include "common/files/json.h"

enum user_folder {
    USER_CONFIG, /* $XDG_CONFIG_HOME/carm */
    USER_STATE,  /* $XDG_STATE_HOME/carm, which only the user can enter */
};

/* The caller puts it. Empty if the file is missing; NULL, after a warning, if it is damaged. */
json_object *user_file_read(enum user_folder folder, const char *name);

/* Replaces the file as a whole. Returns 0 or -errno. */
int user_file_write(enum user_folder folder, const char *name, json_object *object);
