/* Programs without regions. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "scenario.h"

#define KERNEL static __attribute__((noinline)) void

typedef void kernel(long rounds);
kernel scalar_adds, packed_multiplies, nested_loops, caller;

static long cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

SCENARIO(known_kernels)
{
    scalar_adds(200000000);
    packed_multiplies(200000000);
    nested_loops(4000000);
    caller(20000000);
}

/* Three kernels take turns for `number` ms of CPU time. Prints the share that each took. */
SCENARIO(shares)
{
    kernel *const kernels[] = { scalar_adds, packed_multiplies, nested_loops };
    const long rounds[] = { 7000000, 2000000, 50000 };
    long spent[3] = { 0 }, total = 1;

    for (int turn = 0; total < number * 1000000; turn = (turn + 1) % 3) {
        long start = cpu_ns();

        kernels[turn](rounds[turn] + random() % rounds[turn]);
        spent[turn] += cpu_ns() - start;
        total = 1 + spent[0] + spent[1] + spent[2];
    }
    printf("{\"scalar_adds\": %ld, \"packed_multiplies\": %ld, \"nested_loops\": %ld}\n",
           spent[0] * 100 / total, spent[1] * 100 / total, spent[2] * 100 / total);
}

static void *posix_thread(void *rounds)
{
    scalar_adds((long)rounds);
    return NULL;
}

static int c11_thread(void *rounds)
{
    scalar_adds((long)rounds);
    return 0;
}

static sem_t done;

static void on_timer(union sigval rounds)
{
    scalar_adds(rounds.sival_int);
    sem_post(&done);
}

/* `number` threads of 1,000 FLOPs, ten at a time. */
SCENARIO(short_threads)
{
    pthread_t threads[10];

    for (long started = 0; started < number; started += 10) {
        for (int i = 0; i < 10; i++)
            CHECK(pthread_create(&threads[i], NULL, posix_thread, (void *)1000) == 0);
        for (int i = 0; i < 10; i++)
            pthread_join(threads[i], NULL);
    }
}

/* 111 FLOPs, if all three threads are counted. */
SCENARIO(kinds_of_thread)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD,
                              .sigev_notify_function = on_timer,
                              .sigev_value.sival_int = 100 };
    pthread_t posix;
    timer_t timer;
    thrd_t c11;

    CHECK(pthread_create(&posix, NULL, posix_thread, (void *)1) == 0);
    CHECK(thrd_create(&c11, c11_thread, (void *)10) == thrd_success);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1000 }, NULL);
    pthread_join(posix, NULL);
    CHECK(thrd_join(c11, NULL) == thrd_success);
    sem_wait(&done);
}

static pthread_barrier_t all_started;

static void *one_of_many(void *unused)
{
    char text[32];

    snprintf(text, sizeof(text), "%ld", number);
    scalar_adds(1000);
    pthread_barrier_wait(&all_started);
    pthread_barrier_wait(&all_started);
    return unused;
}

/* `number` threads at once. Prints the process's resident memory meanwhile, in KB. */
SCENARIO(many_threads)
{
    static pthread_t threads[1024];
    FILE *memory = fopen("/proc/self/statm", "r");
    char line[128], *resident;

    pthread_barrier_init(&all_started, NULL, number + 1);
    for (long i = 0; i < number; i++)
        CHECK(pthread_create(&threads[i], NULL, one_of_many, NULL) == 0);
    pthread_barrier_wait(&all_started);
    CHECK(fgets(line, sizeof(line), memory) && strtol(line, &resident, 10));
    printf("%ld\n", strtol(resident, NULL, 10) * 4);
    pthread_barrier_wait(&all_started);
    for (long i = 0; i < number; i++)
        pthread_join(threads[i], NULL);
}

/* `number` FLOPs. */
SCENARIO(adds)
{
    scalar_adds(number);
}

/* 1 FLOP here, 10 in a forked child, 100 after that calls exec, and 1000 through a shell. */
SCENARIO(children)
{
    char command[4200];

    scalar_adds(1);
    if (fork() == 0) {
        scalar_adds(10);
        execl(arguments[0], arguments[0], "adds", "100", NULL);
        _exit(1);
    }
    CHECK(wait(NULL) > 0);
    snprintf(command, sizeof(command), "'%s' adds 1000; true", arguments[0]);
    CHECK(system(command) == 0); /* NOLINT(cert-env33-c) */
}

static volatile int raw_thread_is_done;

static int raw_thread(void *unused)
{
    (void)unused;
    scalar_adds(400000000);
    return raw_thread_is_done = 1;
}

SCENARIO(thread_behind_libc)
{
    static char stack[1 << 16];

    CHECK(clone(raw_thread, stack + sizeof(stack),
                CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD, NULL) > 0);
    while (!raw_thread_is_done)
        sleep_ms(10);
}

static void *leave_behind_libc(void *unused)
{
    scalar_adds(1000);
    syscall(SYS_exit, 0);
    return unused;
}

SCENARIO(raw_thread_exit)
{
    pthread_attr_t large_stack;
    pthread_t thread;

    pthread_attr_init(&large_stack);
    pthread_attr_setstacksize(&large_stack, 256 << 20); /* which libc unmaps at the join */
    CHECK(pthread_create(&thread, &large_stack, leave_behind_libc, NULL) == 0);
    pthread_join(thread, NULL);
    sleep_ms(300);
}

/* The engine lets go at code that it cannot read, and must come back for the rest. */
SCENARIO(after_unreadable_code)
{
    unsigned char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(code != MAP_FAILED);
    *code = 0xc3;
    CHECK(mprotect(code, 4096, PROT_EXEC) == 0);
    ((void (*)(void))code)();
    scalar_adds(1000000000);
}

static void on_any_signal(int signal_number)
{
    _exit(signal_number);
}

static void *wait_for_end(void *unused)
{
    sem_wait(&done);
    return unused;
}

/* Tries all that libc offers to see, block or reset the sampler's signal, and a raw reset. */
SCENARIO(hostile_to_signals)
{
    const uint64_t default_action[4] = { 0 };
    sigset_t all, pending;
    pthread_t other;

    for (int signal_number = 1; signal_number <= SIGRTMAX; signal_number++)
        (void)signal(signal_number, on_any_signal);
    scalar_adds(100000000);
    /* libc signals each thread for this, with the signal that the sampler shares. */
    CHECK(pthread_create(&other, NULL, wait_for_end, NULL) == 0);
    CHECK(setgid(getgid()) == 0);
    sem_post(&done);
    pthread_join(other, NULL);
    memset(&all, 0xff, sizeof(all));
    sigprocmask(SIG_SETMASK, &all, NULL);
    for (int signal_number = 1; signal_number <= SIGRTMAX; signal_number++)
        syscall(SYS_rt_sigaction, signal_number, default_action, NULL, sizeof(uint64_t));
    for (int turn = 0; turn < 50; turn++) {
        packed_multiplies(5000000);
        CHECK(nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL) == 0);
    }
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
}

static volatile double sink;

static inline __attribute__((always_inline)) double inlined_sum(long rounds)
{
    double sum = 0;

    for (long i = 0; i < rounds; i++) /* the inlined loop */
        sum += sink;
    return sum;
}

KERNEL with_inlined_loop(long rounds) /* the outer function */
{
    sink = inlined_sum(rounds);
}

SCENARIO(source_lines)
{
    with_inlined_loop(number);
}

static double *make_array(long count)
{
    double *array = aligned_alloc(64, count * sizeof(double));

    CHECK(array);
    for (long i = 0; i < count; i++)
        array[i] = (double)(i & 7);
    return array;
}

KERNEL triad(double *a, const double *b, const double *c, long count)
{
    for (long i = 0; i < count; i++)
        a[i] = b[i] + 3 * c[i];
}

/* Over `number` bytes in all. */
SCENARIO(streaming_triad)
{
    long count = number / 3 / 64 * 8;
    double *a = make_array(count), *b = make_array(count), *c = make_array(count);

    for (long pass = 0; pass < 2 || pass * count < 100000000; pass++)
        triad(a, b, c, count);
}

enum { LARGE = 1 << 22 };

KERNEL strided(const volatile double *array, long stride)
{
    for (long i = 0; i < LARGE; i += stride)
        sink = array[i];
}

/* Reads every `number`th double. */
SCENARIO(stride)
{
    double *array = make_array(LARGE);

    for (long pass = 0; pass < 10 * number; pass++)
        strided(array, number);
}

KERNEL copy_by_string(void *to, const void *from)
{
    long count = LARGE;

    __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

/* Each element comes from a line of its own. */
KERNEL gather(const double *array)
{
    static const int indexes[4] = { -8, 0, 8, 16 };

    for (const double *at = array + 8; at < array + LARGE; at += 32)
        __asm__ volatile("vmovdqu %1, %%xmm9; vpcmpeqd %%ymm1, %%ymm1, %%ymm1\n"
                         "vgatherdpd %%ymm1, (%0,%%xmm9,8), %%ymm0"
                         :
                         : "r"(at), "m"(indexes)
                         : "xmm0", "xmm1", "xmm9");
    __asm__ volatile("vzeroupper");
}

SCENARIO(strings_and_gathers)
{
    double *from = make_array(LARGE), *to = make_array(LARGE);

    for (int pass = 0; pass < 60; pass++) {
        copy_by_string(to, from);
        gather(from);
    }
}
