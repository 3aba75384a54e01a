#include "cli/launch/unhooked.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/console/log.h"
#include "common/launch/launchers.h"

#define STOCK_PAPI_OUTPUT "papi_hl_output"

enum obstacle { OBSTACLE_NONE, OBSTACLE_STATIC_BINARY, OBSTACLE_STATIC_PAPI, OBSTACLE_SETUID };

struct timespec stock_papi_output_time(void)
{
    const char *parent = getenv("PAPI_OUTPUT_DIRECTORY");
    char *path = text_format("%s/" STOCK_PAPI_OUTPUT, parent ? parent : ".");
    struct stat status;
    bool exists = path && stat(path, &status) == 0;

    free(path);
    return exists ? status.st_mtim : (struct timespec){ 0 };
}

void warn_of_stock_papi_output(struct timespec before, struct warnings *warnings)
{
    struct timespec now = stock_papi_output_time();

    if (now.tv_sec != 0 && (now.tv_sec != before.tv_sec || now.tv_nsec != before.tv_nsec))
        warnings_add(warnings,
                     strdup("PAPI measured some regions itself and wrote " STOCK_PAPI_OUTPUT
                            "/, so carm did not see those regions; link libpapi dynamically "
                            "(-lpapi)"));
}

static bool has_interpreter(const char *image, size_t size)
{
    const ElfW(Ehdr) *header = (const void *)image;

    if (header->e_phoff > size || header->e_phnum > (size - header->e_phoff) / sizeof(ElfW(Phdr)))
        return true;
    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;

        memcpy(&segment, image + header->e_phoff + i * sizeof(segment), sizeof(segment));
        if (segment.p_type == PT_INTERP)
            return true;
    }
    return false;
}

static enum obstacle inspect_image(const char *image, const struct stat *status)
{
    /* Only PAPI's high-level code reads this variable, and stripping leaves its name in. It is
     * spelled in two parts so that carm does not find it in itself. */
    char *telltale = text_format("PAPI_HL_%s", "THREAD_MULTIPLE");
    size_t size = (size_t)status->st_size;
    enum obstacle obstacle = OBSTACLE_NONE;

    if (memcmp(image, ELFMAG, SELFMAG) != 0 || image[EI_CLASS] != ELFCLASS64)
        obstacle = OBSTACLE_NONE;
    else if (!has_interpreter(image, size))
        obstacle = OBSTACLE_STATIC_BINARY;
    else if (telltale && memmem(image, size, telltale, strlen(telltale)))
        obstacle = OBSTACLE_STATIC_PAPI;
    else if ((status->st_mode & S_ISUID) && status->st_uid != getuid())
        obstacle = OBSTACLE_SETUID;
    free(telltale);
    return obstacle;
}

static bool is_program(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

/* The program that a word would run, for the caller to free; or NULL. */
static char *find_program(const char *word, struct stat *status)
{
    const char *search_path = strchr(word, '/') ? NULL : getenv("PATH");

    for (const char *folder = search_path; folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        char *path = text_format("%.*s/%s", length, folder, word);

        if (path && is_program(path, status))
            return path;
        free(path);
        folder += length + (folder[length] == ':');
    }
    return is_program(word, status) ? strdup(word) : NULL;
}

static enum obstacle inspect_word(const char *word)
{
    struct stat status;
    char *path = find_program(word, &status);
    int fd = path && (size_t)status.st_size >= sizeof(ElfW(Ehdr)) ? open(path, O_RDONLY | O_CLOEXEC)
                                                                  : -1;
    enum obstacle obstacle = OBSTACLE_NONE;

    free(path);
    if (fd < 0)
        return obstacle;
    void *image = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (image != MAP_FAILED) {
        obstacle = inspect_image(image, &status);
        munmap(image, (size_t)status.st_size);
    }
    return obstacle;
}

/* The program may be an argument of a launcher, or a word in the script of `sh -c`. Returns the
 * first word with that obstacle, for the caller to free; or NULL. */
static char *find_obstacle(char *const *command, enum obstacle obstacle)
{
    char *found = NULL;

    for (size_t i = 0; command[i] && !found; i++) {
        if (inspect_word(command[i]) == obstacle)
            return strdup(command[i]);
        char *script = strpbrk(command[i], " ;&|") ? strdup(command[i]) : NULL;
        for (char *rest = script; rest && !found;) {
            const char *word = strsep(&rest, " \t\n;&|()");

            found = inspect_word(word) == obstacle ? strdup(word) : NULL;
        }
        free(script);
    }
    return found;
}

char *find_static_program(char *const *command)
{
    return find_obstacle(command, OBSTACLE_STATIC_BINARY);
}

void explain_static_papi(char *const *command)
{
    char *program = find_obstacle(command, OBSTACLE_STATIC_PAPI);

    if (!program)
        return;
    log_warning("no region was seen: %s has a static libpapi, so PAPI measured the regions itself",
                program);
    log_hint("link it to the shared library: -lpapi, not libpapi.a");
    free(program);
}

static bool starts_container(char *const *command)
{
    while (*command && !launcher_is_container_tool(*command))
        command++;
    return *command;
}

void explain_missing_results(char *const *command)
{
    char *program = find_obstacle(command, OBSTACLE_SETUID);

    if (program) {
        log_warning("nothing was measured: %s is set-user-ID, so the loader ignores LD_PRELOAD",
                    program);
        log_hint("profile a copy without that bit; put sudo before carm, not after it");
    } else if (starts_container(command)) {
        log_warning("nothing was measured: the runtime was not loaded in the container, or could "
                    "not report from there");
        log_hint("mount carm's folder at the same path (--bind), and leave out --cleanenv and "
                 "--contain; or run carm profile inside the container");
        log_hint("a container that is older than this host needs carm's portable tarball");
    } else {
        log_warning("nothing was measured, so there is nothing to store");
        log_hint("shells, make and launchers are left out, so the command must start a program; a "
                 "wrapper script must keep LD_PRELOAD and the CARM_ variables");
    }
    free(program);
}
