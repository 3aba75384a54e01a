/* The program that runs the kernels. carm holds this source and compiles it with them, perhaps for
 * another CPU, so it needs nothing but libc. It reads one request a line:
 *
 *     length BYTES                      set the SVE vector length
 *     try KERNEL                        call it once; answers FAULTED RESULT
 *     team BYTES GAP HUGE COUNT CPU...  give each of these CPUs a thread's data
 *     time KERNEL ONE BLOCKS PASSES WARM_UPS TRIALS BACK0 BACK1 BACK2 CLOCK_BLOCKS PRELOAD STEP
 *                                       answers the best nanoseconds of it and of kernel 0 or 1,
 *                                       and the most that a thread was kept off its CPU
 *
 * ONE is eight bytes of lanes that hold 1. A stream starts BACK bytes before the end of the data.
 * Before the warm-ups, PRELOAD bytes of the first stream are read, in steps of STEP.
 * HUGE is 1 to ask for huge pages. An answer is "carm ok A B C" or "carm failed CAUSE", which tells
 * it from a simulator's output. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

typedef uint64_t kernel_function(void *stream0, void *stream1, void *stream2, uint64_t blocks,
                                 uint64_t passes, const void *ones);
extern kernel_function *const carm_kernels[];

/* This byte, repeated, is an ordinary number in every data type. */
enum { DATA_BYTE = 0x3f };
enum { HUGE_PAGE = 2 << 20, STACK_BYTES = 1 << 18, CLOCK_CHAINS = 2, CLOCK_READINGS = 8 };
enum { PRELOAD_SWEEPS = 3 };
enum { OPERAND_MAX = 1 << 16, BLOCK_MAX = 128 * OPERAND_MAX };

struct worker {
    pthread_t thread;
    size_t cpu;
    char *data;
    uint64_t start_ns, end_ns, lost_ns;
};

static struct {
    struct worker *workers;
    size_t count, data_bytes, mapped_bytes;
    char *mapping;
    atomic_size_t arrivals;
} team;

static struct {
    kernel_function *kernel;
    uint64_t blocks, passes, warm_ups, trials, back[3], clock_blocks, preload_bytes, preload_step;
    uint64_t best_ns, best_clock_ns;
} timing;

static uint64_t ones[OPERAND_MAX / sizeof(uint64_t)];
static sigjmp_buf after_fault;

static void answer(uint64_t first, uint64_t second, uint64_t third)
{
    printf("\ncarm ok %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", first, second, third);
    fflush(stdout);
}

static _Noreturn void fail(const char *action, uint64_t number, int error)
{
    printf("\ncarm failed cannot %s %" PRIu64 ": %s\n", action, number, strerror(error));
    exit(EXIT_FAILURE);
}

static uint64_t next_number(char **request)
{
    return strtoull(*request, request, 10);
}

static uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec time = { 0 };

    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static uint64_t now_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

/* Spins, since waking from sleep takes a good part of a trial. */
static void wait_for_team(void)
{
    size_t everyone = (atomic_fetch_add(&team.arrivals, 1) / team.count + 1) * team.count;

    while (atomic_load(&team.arrivals) < everyone)
        continue;
}

/* The first worker is this thread. Another is pinned before it starts, so that it never spins on
 * the CPU of a thread that has work to do. */
static void start_worker(struct worker *worker, void *(*work)(void *worker))
{
    size_t set_size = CPU_ALLOC_SIZE(worker->cpu + 1);
    cpu_set_t *set = calloc(1, set_size);
    pthread_attr_t attributes;
    int error;

    if (!set)
        fail("start a thread on CPU", worker->cpu, ENOMEM);
    CPU_SET_S(worker->cpu, set_size, set);
    if (worker == team.workers) {
        error = pthread_setaffinity_np(pthread_self(), set_size, set);
    } else {
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        error = pthread_attr_setaffinity_np(&attributes, set_size, set);
        if (!error)
            error = pthread_create(&worker->thread, &attributes, work, worker);
        pthread_attr_destroy(&attributes);
    }
    free(set);
    if (error)
        fail("start a thread on CPU", worker->cpu, error);
}

static void run_team(void *(*work)(void *worker))
{
    for (size_t i = 0; i < team.count; i++)
        start_worker(&team.workers[i], work);
    work(team.workers);
    for (size_t i = 1; i < team.count; i++)
        pthread_join(team.workers[i].thread, NULL);
}

/* The first touch puts a page on the NUMA node of the thread that will use it. */
static void *touch_data(void *worker)
{
    return memset(((struct worker *)worker)->data, DATA_BYTE, team.data_bytes);
}

static uint64_t round_up(uint64_t number, uint64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

static void form_team(char *request)
{
    if (team.mapping)
        munmap(team.mapping, team.mapped_bytes);
    free(team.workers);
    team.data_bytes = round_up(next_number(&request) + 1, HUGE_PAGE);
    size_t stride = team.data_bytes + round_up(next_number(&request), 256);
    uint64_t wants_huge_pages = next_number(&request);
    team.count = next_number(&request);
    team.arrivals = 0;
    team.mapped_bytes = team.count * stride + HUGE_PAGE;
    team.workers = calloc(team.count, sizeof(*team.workers));
    team.mapping =
        mmap(NULL, team.mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!team.workers || team.mapping == MAP_FAILED)
        fail("allocate data, in MiB", team.mapped_bytes >> 20, errno);
    /* Huge pages spread evenly over a cache's sets, and keep the TLB out of the result. */
    if (wants_huge_pages)
        madvise(team.mapping, team.mapped_bytes, MADV_HUGEPAGE);
    char *data = team.mapping + (-(uintptr_t)team.mapping & (HUGE_PAGE - 1));
    for (size_t i = 0; i < team.count; i++)
        team.workers[i] =
            (struct worker){ .cpu = next_number(&request), .data = data + i * stride };
    run_team(touch_data);
    answer(0, 0, 0);
}

/* A trial lasts from the first start to the last end, so threads that did not overlap cannot
 * make a shared level look faster. */
static uint64_t team_ns(void)
{
    uint64_t start = UINT64_MAX, end = 0;

    for (size_t i = 0; i < team.count; i++) {
        start = team.workers[i].start_ns < start ? team.workers[i].start_ns : start;
        end = team.workers[i].end_ns > end ? team.workers[i].end_ns : end;
    }
    return end - start;
}

static void keep_least(uint64_t *least, uint64_t value)
{
    *least = value < *least ? value : *least;
}

/* Right after a trial, the core still has the clock that it ran the kernel at. A disturbed
 * reading would inflate every figure per cycle, so a few long trials get several each. Of many
 * trials, the first ones and each that is the best so far get one. */
static void time_clock(char *data)
{
    for (uint64_t readings = 0; readings < CLOCK_READINGS; readings += timing.trials) {
        for (size_t chain = 0; chain < CLOCK_CHAINS; chain++) {
            uint64_t start_ns = now_ns();

            carm_kernels[chain](data, data, data, timing.clock_blocks, 1, ones);
            keep_least(&timing.best_clock_ns, now_ns() - start_ns);
        }
    }
}

/* A cache that takes only the victims of another fills in several sweeps. */
static void preload(const volatile char *data)
{
    for (uint64_t sweep = 0; sweep < PRELOAD_SWEEPS; sweep++) {
        for (uint64_t offset = 0; offset < timing.preload_bytes; offset += timing.preload_step)
            (void)data[offset];
    }
}

static void *take_trials(void *argument)
{
    struct worker *worker = argument;
    char *end = worker->data + team.data_bytes;
    uint64_t first_cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID), first_ns = now_ns();

    preload(end - timing.back[0]);
    for (uint64_t trial = 0; trial < timing.warm_ups + timing.trials; trial++) {
        wait_for_team();
        worker->start_ns = now_ns();
        timing.kernel(end - timing.back[0], end - timing.back[1], end - timing.back[2],
                      timing.blocks, timing.passes, ones);
        worker->end_ns = now_ns();
        wait_for_team();
        if (worker != team.workers || trial < timing.warm_ups)
            continue;
        if (trial - timing.warm_ups < CLOCK_READINGS || team_ns() < timing.best_ns)
            time_clock(end);
        keep_least(&timing.best_ns, team_ns());
    }
    /* A thread that waits for the others spins, so all of this time should have been CPU time. */
    uint64_t elapsed_ns = now_ns() - first_ns;
    uint64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - first_cpu_ns;
    worker->lost_ns = cpu_ns && cpu_ns < elapsed_ns ? elapsed_ns - cpu_ns : 0;
    return NULL;
}

static uint64_t most_lost_ns(void)
{
    uint64_t most = 0;

    for (size_t i = 0; i < team.count; i++)
        most = team.workers[i].lost_ns > most ? team.workers[i].lost_ns : most;
    return most;
}

static void time_kernel(char *request)
{
    timing.kernel = carm_kernels[next_number(&request)];
    ones[0] = next_number(&request);
    for (size_t i = 1; i < sizeof(ones) / sizeof(*ones); i++)
        ones[i] = ones[0];
    timing.blocks = next_number(&request);
    timing.passes = next_number(&request);
    timing.warm_ups = next_number(&request);
    timing.trials = next_number(&request);
    for (size_t i = 0; i < 3; i++)
        timing.back[i] = next_number(&request);
    timing.clock_blocks = next_number(&request);
    timing.preload_bytes = next_number(&request);
    timing.preload_step = next_number(&request);
    timing.best_ns = timing.best_clock_ns = UINT64_MAX;
    run_team(take_trials);
    answer(timing.best_ns, timing.best_clock_ns, most_lost_ns());
}

static void on_fault(int signal_number)
{
    siglongjmp(after_fault, signal_number);
}

/* Running an instruction is the one test of support that holds on any CPU, kernel and simulator. */
static void try_kernel(char *request)
{
    /* A streaming store faults unless its address is a multiple of its width. */
    static _Alignas(256) char block[BLOCK_MAX];

    memset(ones, DATA_BYTE, sizeof(ones));
    sigaction(SIGILL, &(struct sigaction){ .sa_handler = on_fault }, NULL);
    if (sigsetjmp(after_fault, 1) == 0)
        answer(0, carm_kernels[strtoull(request, NULL, 10)](block, block, block, 1, 1, ones), 0);
    else
        answer(1, 0, 0);
    signal(SIGILL, SIG_DFL);
}

/* The probe that follows shows whether it worked. */
static void set_vector_length(char *request)
{
#ifdef PR_SVE_SET_VL
    prctl(PR_SVE_SET_VL, next_number(&request), 0, 0, 0);
#endif
    answer(0, 0, 0);
}

int main(void)
{
    static const struct {
        const char *name;
        void (*serve)(char *arguments);
    } requests[] = { { "length ", set_vector_length },
                     { "try ", try_kernel },
                     { "team ", form_team },
                     { "time ", time_kernel } };
    char *line = NULL;
    size_t size = 0;

    while (getline(&line, &size, stdin) > 0) {
        for (size_t i = 0; i < sizeof(requests) / sizeof(*requests); i++) {
            if (strncmp(line, requests[i].name, strlen(requests[i].name)) == 0)
                requests[i].serve(line + strlen(requests[i].name));
        }
    }
    free(line);
    return EXIT_SUCCESS;
}
