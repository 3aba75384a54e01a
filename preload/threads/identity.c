#include "preload/threads/identity.h"

#include <unistd.h>

#include "common/base/library.h"
#include "preload/base/kernel.h"

static int (*openmp_thread_number)(void);
static int (*openmp_in_parallel)(void);

void identity_find_openmp(void)
{
    openmp_in_parallel = library_symbol(RTLD_DEFAULT, "omp_in_parallel");
    openmp_thread_number = library_symbol(RTLD_DEFAULT, "omp_get_thread_num");
}

pid_t identity_thread_id(void)
{
    return (pid_t)KERNEL_CALL(SYS_gettid);
}

int identity_read_affinity(pid_t thread_id, struct affinity *affinity)
{
    static struct core_table cores;
    uint64_t mask[AFFINITY_CPUS_MAX / 64] = { 0 };
    long size = KERNEL_CALL(SYS_sched_getaffinity, thread_id, sizeof(mask), mask);

    if (size < 0)
        return (int)size;
    *affinity = affinity_from_mask("", &cores, mask, (size_t)size / sizeof(*mask));
    return 0;
}

struct thread_info identity_of_thread(bool may_ask_openmp)
{
    static _Atomic uint32_t next_serial;
    /* Thread ids rise. Those that wrapped around fall below the process's, and so sort last. */
    struct thread_info info = {
        .serial = next_serial++,
        .creation_order = (uint32_t)identity_thread_id() - (uint32_t)getpid(),
        .openmp_number = UNKNOWN_NUMBER,
    };

    if (info.creation_order == 0)
        info.openmp_number = 0;
    else if (may_ask_openmp && openmp_in_parallel && openmp_thread_number && openmp_in_parallel())
        info.openmp_number = openmp_thread_number();
    return info;
}
