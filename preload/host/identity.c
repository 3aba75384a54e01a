#include "preload/host/identity.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/array.h"
#include "preload/host/library.h"

static int (*openmp_thread_number)(void);
static int (*openmp_in_parallel)(void);

int32_t identity_rank_from_launcher(void)
{
    static const char *const variables[] = {
        "OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMIX_RANK",
        "PALS_RANKID",          "ALPS_APP_PE", "SLURM_PROCID"
    };

    for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
        const char *text = getenv(variables[i]);
        char *end;
        long rank = text ? strtol(text, &end, 10) : -1;

        if (rank >= 0 && rank < INT32_MAX && end != text && !*end)
            return (int32_t)rank;
    }
    return UNKNOWN_NUMBER;
}

void identity_find_openmp(void)
{
    openmp_in_parallel = library_symbol(RTLD_DEFAULT, "omp_in_parallel");
    openmp_thread_number = library_symbol(RTLD_DEFAULT, "omp_get_thread_num");
}

struct thread_info identity_of_thread(void)
{
    /* Thread ids rise. Those that wrapped around fall below the process's, and so sort last. */
    struct thread_info info = {
        .creation_order = (uint32_t)syscall(SYS_gettid) - (uint32_t)getpid(),
        .openmp_number = UNKNOWN_NUMBER,
    };

    if (info.creation_order == 0)
        info.openmp_number = 0;
    else if (openmp_in_parallel && openmp_thread_number && openmp_in_parallel())
        info.openmp_number = openmp_thread_number();
    return info;
}
