#include "common/wire/user_key.h"

#include <errno.h>
#include <libgen.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"
#include "common/wire/environment.h"

void key_generate(struct key *key)
{
    unsigned char bytes[KEY_BYTES];

    randombytes_buf(bytes, sizeof(bytes));
    sodium_bin2hex(key->hex, sizeof(key->hex), bytes, sizeof(bytes));
}

/* Allows for the white space and the byte order mark that an editor adds. */
static bool parse(const char *text, struct key *key)
{
    static const char blanks[] = " \t\r\n\xef\xbb\xbf";
    const char *start = text + strspn(text, blanks);
    size_t digits = strspn(start, "0123456789abcdefABCDEF");

    text_copy(key->hex, sizeof(key->hex), start);
    return digits == sizeof(key->hex) - 1 && !start[digits + strspn(start + digits, blanks)];
}

static char *file_path(void)
{
    const char *state = getenv("XDG_STATE_HOME");

    return state && *state == '/'
               ? text_format("%s/carm/collector.key", state)
               : text_format("%s/.local/state/carm/collector.key", getenv("HOME") ?: "");
}

/* Of two services that start at once, the one that links first gives both their key. */
static int create_file(const char *path)
{
    char *folder = strdup(path), *draft = text_format("%s.XXXXXX", path);
    int result = folder && draft ? results_make_folder(dirname(folder)) : -ENOMEM;
    int fd = result ? -1 : mkstemp(draft);
    struct key key;

    key_generate(&key);
    if (result == 0 && (fd < 0 || dprintf(fd, "%s\n", key.hex) < 0 || fsync(fd) != 0 ||
                        (link(draft, path) != 0 && errno != EEXIST)))
        result = -errno;
    if (fd >= 0) {
        close(fd);
        unlink(draft);
    }
    free(draft);
    free(folder);
    return result;
}

/* Returns 0, -EBADMSG if it holds no key, -EKEYREJECTED if it is not private, or another -errno. */
static int read_file(const char *path, struct key *key)
{
    FILE *file = fopen(path, "re");
    char text[256] = "";
    struct stat status;

    if (!file)
        return -errno;
    bool is_private = fstat(fileno(file), &status) == 0 && !(status.st_mode & (S_IRWXG | S_IRWXO));
    bool is_key = fread(text, 1, sizeof(text) - 1, file) > 0 && parse(text, key);
    fclose(file);
    if (!is_key)
        return -EBADMSG;
    return is_private ? 0 : -EKEYREJECTED;
}

static const char *describe_error(int error)
{
    if (error == -EBADMSG)
        return "it does not hold 64 hexadecimal digits";
    if (error == -EKEYREJECTED)
        return "other users can read it";
    return strerror(-error);
}

static int load_file(const char *path, struct key *key, bool create)
{
    if (create && access(path, F_OK) != 0) {
        int result = create_file(path);

        if (result)
            return result;
    }
    return read_file(path, key);
}

int user_key_load(struct key *key, bool create)
{
    const char *preset = getenv(ENV_KEY);

    if (preset && *preset) {
        if (parse(preset, key))
            return 0;
        log_error(ENV_KEY " does not hold 64 hexadecimal digits");
        log_hint("copy them from the collector's ~/.local/state/carm/collector.key");
        return -EINVAL;
    }
    char *path = file_path();
    int result = path ? load_file(path, key, create) : -ENOMEM;
    if (result) {
        log_error("cannot use the key in %s: %s", path ?: "collector.key", describe_error(result));
        log_hint("%s, or set " ENV_KEY,
                 create ? "give it mode 600, remove it to get a new one"
                        : "copy that file from the collector's host, with mode 600");
    }
    free(path);
    return result;
}

int user_key_make_pair(const struct key *key, struct key_pair *pair)
{
    int result = key_make_pair(key, (struct key_tools){ zmq_z85_encode, zmq_curve_public }, pair);

    if (result)
        log_error("cannot encrypt: %s",
                  zmq_has("curve") ? "the key is damaged" : "this libzmq was built without CURVE");
    return result;
}
