/* Work for the stand-in PMU. Built with regions, without them (UNMARKED), and as a user of PAPI's
 * counters (OWN_PAPI).
 *
 * The words after the scenario's number give the work. f64x4:N is N triad steps on four f64 lanes:
 * one FMA, two loads and a store. l1:N, l2:N and l3:N are misses; N is a multiple of 4. p:N is N
 * software prefetches. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "fake_cpu.h"
#include "scenario.h"

#ifdef UNMARKED
#undef begin
#undef end
#define begin(name) ((void)0)
#define end(name) ((void)0)
#endif

struct work {
    unsigned size, lanes; /* bits of a lane, or a cache level; 0 lanes unless it is a triad */
    uint64_t amount;
};

static struct work count_word(const char *word)
{
    struct work work;
    char *rest;

    work.size = (unsigned)strtoul(word + 1, &rest, 10);
    work.lanes = *rest == 'x' ? (unsigned)strtoul(rest + 1, &rest, 10) : 0;
    work.amount = strtoull(rest + 1, NULL, 10);
    if (work.lanes)
        count_steps(work.size, work.lanes, work.amount);
    else if (*word == 'p')
        count_prefetches(work.amount);
    else
        count_misses(work.size, work.amount);
    return work;
}

static void do_work(void)
{
    for (char **word = arguments + 3; *word; word++)
        count_word(*word);
}

static void *work_in_region(void *unused)
{
    begin("a");
    do_work();
    end("a");
    return unused;
}

static int work_in_c11_thread(void *unused)
{
    return work_in_region(unused) != NULL;
}

SCENARIO(once)
{
    work_in_region(NULL);
}

/* A region for each word, which also does that triad's FLOPs and bytes, for the engine to count. */
SCENARIO(triads)
{
    static volatile double doubles[3];
    static volatile float singles[3];

    for (char **word = arguments + 3; *word; word++) {
        begin(*word);
        struct work work = count_word(*word);
        for (uint64_t i = 0; work.size == 64 && i < work.lanes * work.amount; i++)
            doubles[0] = doubles[1] * doubles[2] + (double)(int)i;
        for (uint64_t i = 0; work.size == 32 && i < work.lanes * work.amount; i++)
            singles[0] = singles[1] * singles[2] + (float)(int)i;
        end(*word);
    }
}

/* Only the work in the regions may count: 2 in all, of which 1 in "inner". */
SCENARIO(nested)
{
    do_work();
    begin("outer");
    do_work();
    begin("inner");
    do_work();
    end("inner");
    end("outer");
    do_work();
}

/* On the main thread, `number` others and a C11 one. */
SCENARIO(threads)
{
    pthread_t thread;
    thrd_t c11_thread;

    for (long i = 0; i < number; i++) {
        CHECK(pthread_create(&thread, NULL, work_in_region, NULL) == 0);
        pthread_join(thread, NULL);
    }
    CHECK(thrd_create(&c11_thread, work_in_c11_thread, NULL) == thrd_success);
    thrd_join(c11_thread, NULL);
    work_in_region(NULL);
}

/* On each thread of a team of `number`. */
SCENARIO(team)
{
    begin("a");
#pragma omp parallel num_threads(number)
    do_work();
    end("a");
}

/* Twice in the parent, and once in the child. */
SCENARIO(with_child)
{
    int status;

    work_in_region(NULL);
    pid_t child = fork();
    if (child == 0) {
        work_in_region(NULL);
        exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    work_in_region(NULL);
}

/* `number` times, 100 ms apart. */
SCENARIO(slowly)
{
    for (long i = 0; i < number; i++) {
        work_in_region(NULL);
        sleep_ms(100);
    }
}

SCENARIO(then_crash)
{
    work_in_region(NULL);
    sleep_ms(1000);
    kill(getpid(), SIGKILL);
}

SCENARIO(then_plugin)
{
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
    int (*with_region)(void) = plugin ? dlsym(plugin, "plugin_value") : NULL;

    do_work();
    CHECK(with_region && with_region() == 0);
}

/* The counters' descriptors become files, which must stay unread. */
SCENARIO(reuse_descriptors)
{
    work_in_region(NULL);
    for (int fd = 3; fd < 64; fd++)
        close(fd);
    for (int fd = 3; fd < 32; fd++)
        CHECK(open(arguments[0], O_RDONLY) == fd);
    work_in_region(NULL);
    for (int fd = 3; fd < 32; fd++)
        CHECK(lseek(fd, 0, SEEK_CUR) == 0);
}

#ifndef UNMARKED
static unsigned long same_id_for_all(void)
{
    return 0;
}

static void *work_and_unregister(void *unused)
{
    work_in_region(NULL);
    CHECK(PAPI_unregister_thread() == PAPI_OK);
    return work_in_region(unused);
}

/* Four times, with the program starting and ending PAPI in between. */
SCENARIO(manage_papi)
{
    pthread_t thread;

    CHECK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    CHECK(PAPI_thread_init(same_id_for_all) == PAPI_OK);
    work_in_region(NULL);
    CHECK(pthread_create(&thread, NULL, work_and_unregister, NULL) == 0);
    pthread_join(thread, NULL);
    PAPI_shutdown();
    work_in_region(NULL);
}
#endif

#ifdef OWN_PAPI
/* Prints the loads that its own event set saw. */
SCENARIO(own_counters)
{
    long long loads;
    int set = PAPI_NULL;

    CHECK(PAPI_is_initialized() == PAPI_NOT_INITED);
    CHECK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    CHECK(PAPI_create_eventset(&set) == PAPI_OK);
    CHECK(PAPI_add_named_event(set, "MEM_INST_RETIRED:ALL_LOADS") == PAPI_OK);
    CHECK(PAPI_start(set) == PAPI_OK);
    work_in_region(NULL);
    CHECK(PAPI_stop(set, &loads) == PAPI_OK);
    PAPI_shutdown();
    work_in_region(NULL);
    printf("%lld\n", loads);
}
#endif
