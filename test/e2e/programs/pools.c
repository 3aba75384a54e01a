/* Regions that give work to threads of the program's own. `number` is how many there are. */
#include <dlfcn.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "fake_cpu.h"
#include "scenario.h"

enum { THREADS_MAX = 8 };

static pthread_t threads[THREADS_MAX];

/* For the counting engine, and for the stand-in PMU if it is there. */
static void compute(long flops)
{
    if (getenv("FAKE_CPU"))
        count_steps(64, 1, (uint64_t)flops / 2);
    work(flops);
}

static void start_threads(void *(*run)(void *))
{
    for (long i = 0; i < number; i++)
        CHECK(pthread_create(&threads[i], NULL, run, NULL) == 0);
}

static void join_threads(void)
{
    for (long i = 0; i < number; i++)
        pthread_join(threads[i], NULL);
}

static int run_grandchild(void *unused)
{
    (void)unused;
    compute(10);
    return 0;
}

static void *run_child(void *unused)
{
    thrd_t grandchild;

    compute(1000);
    begin("kernel");
    compute(100000);
    end("kernel");
    CHECK(thrd_create(&grandchild, run_grandchild, NULL) == thrd_success);
    thrd_join(grandchild, NULL);
    pthread_exit(unused);
}

SCENARIO(started)
{
    begin("a");
    start_threads(run_child);
    join_threads();
    end("a");
}

static atomic_long stage;

static void wait_for_stage(long wanted)
{
    while (stage < wanted)
        usleep(100);
}

static void *work_in_and_after(void *unused)
{
    compute(1000);
    stage++;
    wait_for_stage(number + 1);
    compute(50000);
    stage++;
    return unused;
}

SCENARIO(outliving)
{
    begin("outer");
    begin("inner");
    start_threads(work_in_and_after);
    wait_for_stage(number);
    end("inner");
    stage++;
    wait_for_stage(2 * number + 1);
    end("outer");
    join_threads();
}

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_jobs, is_done;
    long waiting_jobs, unfinished_jobs, idle_threads, flops;
    bool stops;
} queue = { .lock = PTHREAD_MUTEX_INITIALIZER,
            .has_jobs = PTHREAD_COND_INITIALIZER,
            .is_done = PTHREAD_COND_INITIALIZER };

/* A job of no FLOPs lasts until the next stage. */
static void *serve_queue(void *unused)
{
    pthread_mutex_lock(&queue.lock);
    while (!queue.stops) {
        if (queue.waiting_jobs == 0) {
            queue.idle_threads++;
            pthread_cond_wait(&queue.has_jobs, &queue.lock);
            queue.idle_threads--;
            continue;
        }
        long flops = queue.flops;
        queue.waiting_jobs--;
        pthread_mutex_unlock(&queue.lock);
        if (flops)
            compute(flops);
        else
            wait_for_stage(++stage + 1);
        pthread_mutex_lock(&queue.lock);
        if (--queue.unfinished_jobs == 0)
            pthread_cond_signal(&queue.is_done);
    }
    pthread_mutex_unlock(&queue.lock);
    return unused;
}

static void start_queue(void)
{
    start_threads(serve_queue);
    for (bool is_ready = false; !is_ready; usleep(100)) {
        pthread_mutex_lock(&queue.lock);
        is_ready = queue.idle_threads == number;
        pthread_mutex_unlock(&queue.lock);
    }
}

static void submit(long jobs, long flops)
{
    pthread_mutex_lock(&queue.lock);
    queue.waiting_jobs += jobs;
    queue.unfinished_jobs += jobs;
    queue.flops = flops;
    for (long i = 0; i < jobs; i++)
        pthread_cond_signal(&queue.has_jobs);
    pthread_mutex_unlock(&queue.lock);
}

static void wait_for_jobs(void)
{
    pthread_mutex_lock(&queue.lock);
    while (queue.unfinished_jobs > 0)
        pthread_cond_wait(&queue.is_done, &queue.lock);
    pthread_mutex_unlock(&queue.lock);
}

static void stop_queue(void)
{
    pthread_mutex_lock(&queue.lock);
    queue.stops = true;
    pthread_cond_broadcast(&queue.has_jobs);
    pthread_mutex_unlock(&queue.lock);
    join_threads();
}

/* 16 jobs in each of 50 rounds: of 1,000 FLOPs in "a", 10 in "b", and 100,000 outside. */
static void take_turns(void (*run_jobs)(long flops))
{
    for (int round = 0; round < 50; round++) {
        begin("a");
        run_jobs(1000);
        end("a");
        begin("b");
        run_jobs(10);
        end("b");
        run_jobs(100000);
    }
}

static void run_queued_jobs(long flops)
{
    submit(16, flops);
    wait_for_jobs();
}

SCENARIO(condition)
{
    start_queue();
    take_turns(run_queued_jobs);
    stop_queue();
}

SCENARIO(started_in_first_region)
{
    begin("start");
    start_queue();
    end("start");
    take_turns(run_queued_jobs);
    stop_queue();
}

/* Which of the threads gets the one job is a matter of chance. */
SCENARIO(few_jobs)
{
    start_queue();
    for (int i = getpid() % 8; i > 0; i--) {
        submit(1, 10);
        wait_for_jobs();
    }
    begin("a");
    submit(1, 1000);
    wait_for_jobs();
    end("a");
    stop_queue();
}

/* The pool is still busy with a job from before the region. */
SCENARIO(shared)
{
    start_queue();
    measure("before", 10);
    submit(1, 0);
    wait_for_stage(1);
    begin("a");
    submit(1, 1000);
    stage++;
    wait_for_jobs();
    end("a");
    stop_queue();
}

static atomic_long job_flops;
static sem_t posted, finished;

static void *serve_semaphore(void *unused)
{
    while (sem_wait(&posted) == 0 && job_flops) {
        compute(job_flops);
        sem_post(&finished);
    }
    return unused;
}

static void run_posted_jobs(long flops)
{
    job_flops = flops;
    for (int i = 0; i < 16; i++)
        sem_post(&posted);
    for (int i = 0; flops && i < 16; i++)
        sem_wait(&finished);
}

SCENARIO(semaphore)
{
    sem_init(&posted, 0, 0);
    sem_init(&finished, 0, 0);
    start_threads(serve_semaphore);
    take_turns(run_posted_jobs);
    run_posted_jobs(0);
    join_threads();
}

static pthread_barrier_t barrier;

static void *serve_barrier(void *unused)
{
    for (pthread_barrier_wait(&barrier); job_flops; pthread_barrier_wait(&barrier)) {
        compute(16 / number * job_flops);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void run_jobs_between_barriers(long flops)
{
    job_flops = flops;
    pthread_barrier_wait(&barrier);
    if (flops)
        pthread_barrier_wait(&barrier);
}

SCENARIO(barriers)
{
    pthread_barrier_init(&barrier, NULL, (unsigned)number + 1);
    start_threads(serve_barrier);
    take_turns(run_jobs_between_barriers);
    run_jobs_between_barriers(0);
    join_threads();
}

static atomic_int round_number, threads_done;

static void *serve_futex(void *unused)
{
    for (int seen = 0;; seen++) {
        do
            syscall(SYS_futex, &round_number, FUTEX_WAIT_PRIVATE, seen, NULL);
        while (round_number == seen);
        if (!job_flops)
            return unused;
        compute(16 / number * job_flops);
        threads_done++;
        syscall(SYS_futex, &threads_done, FUTEX_WAKE_PRIVATE, 1);
    }
}

static void run_jobs_by_futex(long flops)
{
    job_flops = flops;
    threads_done = 0;
    /* A wake-up that comes first says for whom the work is, even if nobody sleeps yet. */
    syscall(SYS_futex, &round_number, FUTEX_WAKE_PRIVATE, THREADS_MAX);
    round_number++;
    syscall(SYS_futex, &round_number, FUTEX_WAKE_PRIVATE, THREADS_MAX);
    for (int done; flops && (done = threads_done) < number;)
        syscall(SYS_futex, &threads_done, FUTEX_WAIT_PRIVATE, done, NULL);
}

SCENARIO(futex)
{
    start_threads(serve_futex);
    take_turns(run_jobs_by_futex);
    run_jobs_by_futex(0);
    join_threads();
}

static long cpu_ms(void)
{
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void compute_for_ms(long milliseconds)
{
    for (long until_ms = cpu_ms() + milliseconds; cpu_ms() < until_ms;)
        compute(2000000);
}

static void *work_unasked(void *unused)
{
    wait_for_stage(1);
    compute_for_ms(150);
    stage++;
    return unused;
}

/* Nothing tells this thread from one that polls for the region's work. */
SCENARIO(unrelated)
{
    start_threads(work_unasked);
    begin("a");
    stage++;
    compute(1000);
    wait_for_stage(1 + number);
    end("a");
    join_threads();
}

static void *work_unasked_then_sleep(void *unused)
{
    sem_wait(&finished);
    work_unasked(NULL);
    sem_wait(&posted);
    stage++;
    return unused;
}

/* The region wakes the thread only after its job, as happens in Python's ThreadPoolExecutor. */
SCENARIO(woken_late)
{
    sem_init(&posted, 0, 0);
    sem_init(&finished, 0, 1);
    start_threads(work_unasked_then_sleep);
    begin("a");
    stage++;
    wait_for_stage(2);
    sem_post(&posted);
    wait_for_stage(3);
    end("a");
    join_threads();
}

static void *sleep_once_then_spin(void *unused)
{
    sem_wait(&posted);
    compute(1000);
    stage++;
    while (stage < 2)
        continue;
    compute_for_ms(150);
    stage++;
    return unused;
}

/* The thread is still awake from its first job, so nothing wakes it for the second. */
SCENARIO(spinning)
{
    sem_init(&posted, 0, 0);
    start_threads(sleep_once_then_spin);
    begin("a");
    sem_post(&posted);
    wait_for_stage(1);
    end("a");
    begin("b");
    stage++;
    wait_for_stage(3);
    end("b");
    join_threads();
}

static void *work_after_taking_lock(void *unused)
{
    sem_wait(&posted);
    sem_post(&posted);
    compute(100000);
    stage++;
    return unused;
}

/* As Python's threads do with its global lock. */
SCENARIO(lock)
{
    sem_init(&posted, 0, 0);
    start_threads(work_after_taking_lock);
    begin("a");
    compute(1000);
    sem_post(&posted);
    wait_for_stage(number);
    end("a");
    join_threads();
}

static int sum_of_team(void *plugin, const char *region)
{
    int (*function)(const char *) = plugin ? dlsym(plugin, "sum_of_team") : NULL;

    CHECK(function);
    return function(region);
}

/* Two libraries, each with another runtime. The second one's comes first in the loader's order, but
 * only after the first library is bound. */
SCENARIO(two_runtimes)
{
    void *first = dlopen(arguments[3], RTLD_NOW | RTLD_LOCAL);
    void *second = dlopen(arguments[4], RTLD_LAZY | RTLD_GLOBAL);

    for (int round = 0; round < 2; round++) {
        CHECK(sum_of_team(first, "first") == 6);
        CHECK(sum_of_team(second, "second") == 6);
        dlclose(dlopen("libm.so.6", RTLD_NOW));
    }
}
