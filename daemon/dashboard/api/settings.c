/* The plot's settings, in the file that carm-roofline uses. The page knows their meaning. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "common/files/user_files.h"
#include "daemon/dashboard/api/api.h"

#define SETTINGS_FILE "gui-settings.json"

/* Of two changes at once, one would be lost. Nothing else waits for this. */
static pthread_mutex_t change_lock = PTHREAD_MUTEX_INITIALIZER;

/* Copies the keys that hold a flag, a text or a finite number. */
static void copy_plain_values(json_object *from, json_object *to)
{
    json_object_object_foreach(from, key, value)
    {
        if (json_object_is_type(value, json_type_string))
            json_put_text(to, key, json_object_get_string(value));
        else if (json_object_is_type(value, json_type_boolean) ||
                 isfinite(json_get_number(from, key)))
            json_put(to, key, json_object_get(value));
    }
}

/* The page drops a value of the wrong type, such as a number that was typed in quotes. */
static void unquote_numbers(json_object *stored, json_object *answer)
{
    json_object_object_foreach(stored, key, value)
    {
        if (json_object_is_type(value, json_type_string))
            json_put_real(answer, key, json_get_number(stored, key));
    }
}

json_object *api_settings(struct request *request)
{
    json_object *stored = user_file_read(USER_CONFIG, SETTINGS_FILE);
    json_object *answer = json_object_new_object();

    (void)request;
    if (stored) {
        copy_plain_values(stored, answer);
        unquote_numbers(stored, answer);
    }
    json_object_put(stored);
    return answer;
}

json_object *api_change_settings(struct request *request)
{
    json_object *changes = json_tokener_parse(request->body);

    if (!json_object_is_type(changes, json_type_object)) {
        json_object_put(changes);
        return request_fail(request, HTTP_BAD_REQUEST, "send the settings as one JSON object");
    }
    pthread_mutex_lock(&change_lock);
    json_object *settings = user_file_read(USER_CONFIG, SETTINGS_FILE);
    copy_plain_values(changes, settings);
    int result = settings ? user_file_write(USER_CONFIG, SETTINGS_FILE, settings) : -EBADMSG;
    pthread_mutex_unlock(&change_lock);
    json_object_put(settings);
    json_object_put(changes);
    if (result == -EBADMSG)
        return request_fail(request, HTTP_CONFLICT,
                            "the setting was not saved, as " SETTINGS_FILE " in ~/.config/carm "
                            "holds no JSON object; repair or remove it");
    if (result)
        return request_fail(request, HTTP_SERVER_ERROR,
                            "cannot save " SETTINGS_FILE ": %s; make ~/.config/carm writable, or "
                            "set XDG_CONFIG_HOME",
                            strerror(-result));
    return api_settings(request);
}
