#include "preload/threads/boundary_lock.h"

#include <linux/membarrier.h>

_Atomic bool boundaries_need_lock = true;

static void order_all_threads(void)
{
    KERNEL_CALL(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

void boundary_lock_prepare(void)
{
    boundaries_need_lock =
        KERNEL_CALL(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) != 0;
}

void boundary_lock_disable(void)
{
    if (!atomic_exchange(&boundaries_need_lock, true))
        order_all_threads();
}

bool boundary_lock_is_clear(const struct thread *thread)
{
    if (!boundaries_need_lock && thread->regions.was_used && !thread->stands_by)
        order_all_threads();
    return !thread->is_in_boundary;
}
