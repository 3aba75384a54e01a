#include "common/launch/launchers.h"

#include <stdio.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/measurement/measurement.h"
#include "common/wire/environment.h"

/* clang-format off */
static const char *const local_launchers[] = {
    "sh", "bash", "dash", "zsh", "ksh", "ksh93", "mksh", "csh", "bsd-csh", "tcsh", "fish", "busybox",
    "make", "gmake", "env", "time", "timeout", "nice", "nohup", "stdbuf", "taskset", "numactl",
    "setsid", "xargs", "salloc", "sbatch", NULL,
};

static const char *const daemons[] = {
    "ssh", "orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy", "carm", "carmd", NULL,
};

static const char *const cluster_launchers[] = {
    "mpirun", "mpiexec", "mpiexec_mpt", "orterun", "prterun", "oshrun", "srun", "aprun", "jsrun",
    "lrun", "ibrun", "flux", NULL,
};

/* The last ones serve a container's image. */
static const char *const container_tools[] = {
    "apptainer", "singularity", "squashfuse", "squashfuse_ll", "fuse-overlayfs", "fuse2fs", NULL,
};

/* Debian and MPICH keep several MPIs apart by these. */
static const char *const implementation_suffixes[] = { ".openmpi", ".mpich", ".hydra", NULL };
/* clang-format on */

static bool is_listed(const char *word, size_t length, const char *const *list)
{
    for (; *list; list++) {
        if (strlen(*list) == length && memcmp(word, *list, length) == 0)
            return true;
    }
    return false;
}

enum launcher_kind launcher_kind_of_name(const char *name, size_t length)
{
    const char *dot = memchr(name, '.', length);

    if (dot && is_listed(dot, length - (size_t)(dot - name), implementation_suffixes))
        length = (size_t)(dot - name);
    if (is_listed(name, length, cluster_launchers))
        return LAUNCHER_CLUSTER;
    if (is_listed(name, length, daemons))
        return LAUNCHER_DAEMON;
    return is_listed(name, length, local_launchers) ? LAUNCHER_LOCAL : NOT_A_LAUNCHER;
}

bool launcher_is_container_tool(const char *path)
{
    const char *name = text_base_name(path);

    return is_listed(name, strlen(name), container_tools) || strstr(path, "/libexec/apptainer/") ||
           strstr(path, "/libexec/singularity");
}

/* UNKNOWN_NUMBER unless the variable holds a number from 0 to `largest`. */
static int32_t number_in(const char *variable, int32_t largest)
{
    const char *text = variable ? getenv(variable) : NULL;
    char *end;

    if (!text)
        return UNKNOWN_NUMBER;
    long number = strtol(text, &end, 10);
    if (number < 0 || number > largest || end == text || *end)
        return UNKNOWN_NUMBER;
    return (int32_t)number;
}

/* Slurm gives a batch script a rank too, but a size only to the tasks of srun. */
static const struct place_variables {
    const char *rank, *size;
} place_variables[] = {
    { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
    { "PMI_RANK", "PMI_SIZE" },
    { "PMIX_RANK", "SLURM_STEP_NUM_TASKS" },
    { "PALS_RANKID", NULL },
    { "ALPS_APP_PE", NULL },
    { "FLUX_TASK_RANK", "FLUX_JOB_SIZE" },
    { "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
};

/* NULL without a launcher. */
static const struct place_variables *variables_in_use(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(place_variables); i++) {
        if (number_in(place_variables[i].rank, INT32_MAX - 1) != UNKNOWN_NUMBER)
            return &place_variables[i];
    }
    return NULL;
}

void launcher_place_signature(char signature[PLACE_SIGNATURE_SIZE])
{
    const struct place_variables *variables = variables_in_use();

    *signature = '\0';
    if (variables)
        snprintf(signature, PLACE_SIGNATURE_SIZE, "%s,%d,%d,%d,%d", variables->rank,
                 number_in(variables->rank, INT32_MAX), number_in(variables->size, INT32_MAX),
                 number_in("SLURM_JOB_ID", INT32_MAX), number_in("SLURM_STEP_ID", INT32_MAX));
}

struct launcher_place launcher_place_find(void)
{
    const struct place_variables *variables = variables_in_use();
    const char *outer = getenv(ENV_OUTER_PLACE);
    char signature[PLACE_SIGNATURE_SIZE];

    if (!variables)
        return (struct launcher_place){ .rank = UNKNOWN_NUMBER };
    struct launcher_place place = { .rank = number_in(variables->rank, INT32_MAX - 1) };
    int32_t size = number_in(variables->size, WORLD_SIZE_MAX);
    launcher_place_signature(signature);
    if (size > 0 && !(outer && strcmp(outer, signature) == 0))
        place.world_size = (uint32_t)size;
    return place;
}
