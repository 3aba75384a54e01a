#include "preload/threads/workers.h"

#include <pthread.h>
#include <signal.h>

#include "common/base/clock.h"
#include "preload/base/memory.h"
#include "preload/base/seccomp.h"
#include "preload/engine/gate.h"
#include "preload/threads/identity.h"

enum { BLOCK_SIZE = 256, BLOCKS_MAX = 1024 };

/* What it takes to end a thread, after the last look at its clock. */
#define ENDING_CPU_NS (NS_PER_MS / 4)

THREAD_LOCAL struct worker_thread *current_worker;
static spinlock lock;
static THREAD_LOCAL kernel_sigset programs_mask;
static THREAD_LOCAL bool has_blocked_signals;

static struct worker_thread *_Atomic blocks[BLOCKS_MAX];
static _Atomic uint32_t ever_used, taken_count;
static _Atomic uint64_t earlier_cpu_ns; /* of stretches that are over */
static uint32_t generation;

/* A collector of garbage stops threads in a signal handler, and then wakes its own. */
static void block_signals(void)
{
    const kernel_sigset all = ~(kernel_sigset)0;

    has_blocked_signals = !process_is_sandboxed && KERNEL_CALL(SYS_rt_sigprocmask, SIG_BLOCK, &all,
                                                               &programs_mask, sizeof(all)) == 0;
}

static void restore_signals(void)
{
    if (has_blocked_signals)
        KERNEL_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &programs_mask, NULL, sizeof(programs_mask));
}

void workers_lock(void)
{
    block_signals();
    spinlock_take(&lock);
}

void workers_unlock(void)
{
    spinlock_release(&lock);
    restore_signals();
}

static struct worker_thread *make_block(size_t index)
{
    struct worker_thread *block = memory_reserve(NULL, BLOCK_SIZE * sizeof(*block)), *none = NULL;

    if (block && !atomic_compare_exchange_strong(&blocks[index], &none, block))
        memory_release(block, BLOCK_SIZE * sizeof(*block));
    return blocks[index];
}

struct worker_thread *workers_reserve(void)
{
    for (uint32_t i = 0; i < BLOCKS_MAX * BLOCK_SIZE; i++) {
        if (!blocks[i / BLOCK_SIZE] && !make_block(i / BLOCK_SIZE))
            return NULL;
        struct worker_thread *worker = &blocks[i / BLOCK_SIZE][i % BLOCK_SIZE];
        if (worker->is_taken || atomic_exchange(&worker->is_taken, true))
            continue;
        worker->index = i;
        for (uint32_t used = ever_used; used <= i;)
            atomic_compare_exchange_weak(&ever_used, &used, i + 1);
        taken_count++;
        return worker;
    }
    return NULL;
}

void workers_release(struct worker_thread *reserved)
{
    if (!reserved)
        return;
    reserved->id = 0;
    reserved->creator = NULL;
    reserved->reserved = reserved->thread = NULL;
    reserved->birth = (struct handoff){ 0 };
    reserved->kind = WORKER_OF_PROGRAM;
    reserved->pool = NULL;
    reserved->is_asleep = reserved->is_explained = false;
    reserved->changed_cpu_ns = 0;
    taken_count--;
    reserved->is_taken = false;
}

static uint64_t cpu_since_change_ns(const struct worker_thread *worker)
{
    pid_t id = worker->id;
    uint64_t cpu_ns = id && !process_is_sandboxed ? clock_ns(thread_cpu_clock(id)) : 0;

    return cpu_ns - MIN(worker->changed_cpu_ns, cpu_ns);
}

void worker_set_explained(struct worker_thread *worker, bool is_explained)
{
    if (worker->is_explained == is_explained)
        return;
    uint64_t used_ns = cpu_since_change_ns(worker);
    if (worker->is_explained)
        earlier_cpu_ns += used_ns;
    worker->changed_cpu_ns += used_ns;
    worker->is_explained = is_explained;
}

void worker_explain_recent(struct worker_thread *worker, uint64_t most_ns)
{
    if (worker->is_explained)
        return;
    uint64_t used_ns = cpu_since_change_ns(worker);
    worker->changed_cpu_ns += used_ns - MIN(used_ns, most_ns);
    worker->is_explained = true;
}

static void end_current_worker(UNUSED void *data, UNUSED size_t number)
{
    struct worker_thread *worker = current_worker;

    if (!worker)
        return;
    if (current_thread && current_thread->before_end)
        current_thread->before_end();
    workers_lock();
    if (worker->is_explained)
        earlier_cpu_ns += ENDING_CPU_NS;
    worker_set_explained(worker, false);
    current_worker = NULL;
    workers_release(worker);
    workers_unlock();
}

static void on_thread_end(UNUSED void *value)
{
    gate_call(end_current_worker, NULL, 0);
}

int workers_begin(struct worker_thread *reserved)
{
    static pthread_key_t end_key;
    static bool has_key;

    workers_lock();
    has_key = has_key || pthread_key_create(&end_key, on_thread_end) == 0;
    workers_unlock();
    if (!has_key || pthread_setspecific(end_key, &end_key) != 0)
        return -ENOMEM;
    current_worker = reserved;
    reserved->id = identity_thread_id();
    return 0;
}

struct worker_thread *workers_next(struct worker_thread *earlier)
{
    for (uint32_t i = earlier ? earlier->index + 1 : 0; i < ever_used; i++) {
        struct worker_thread *worker = &blocks[i / BLOCK_SIZE][i % BLOCK_SIZE];

        if (worker->is_taken && worker->index == i)
            return worker;
    }
    return NULL;
}

uint32_t workers_count(void)
{
    return taken_count;
}

uint64_t workers_explained_cpu_ns(void)
{
    enum { ATTEMPTS = 100 };

    if (ever_used == 0)
        return 0;
    block_signals();
    bool is_locked = spinlock_try(&lock);
    for (int attempt = 0; !is_locked && attempt < ATTEMPTS; attempt++) {
        KERNEL_CALL(SYS_sched_yield);
        is_locked = spinlock_try(&lock);
    }
    uint64_t cpu_ns = earlier_cpu_ns;
    if (current_worker)
        cpu_ns += clock_ns(thread_cpu_clock((pid_t)KERNEL_CALL(SYS_getpid)));
    for (struct worker_thread *worker = NULL; (worker = workers_next(worker));) {
        if (worker->is_explained && worker != current_worker)
            cpu_ns += cpu_since_change_ns(worker);
    }
    if (is_locked)
        spinlock_release(&lock);
    restore_signals();
    return cpu_ns;
}

uint32_t workers_generation(void)
{
    return generation;
}

void workers_forget_parent(void)
{
    for (struct worker_thread *worker = NULL; (worker = workers_next(worker));)
        workers_release(worker);
    current_worker = NULL;
    lock = false;
    taken_count = 0;
    earlier_cpu_ns = 0;
    generation++;
}
