/* Tells the stand-in PMU what a CPU would count, by the vendors' own codes and never through carm's
 * tables. Built with regions, without them (UNMARKED), and as a user of PAPI's counters (OWN_PAPI).
 *
 * The words after the scenario's number give the work. f64x4:N is N triad steps on four f64 lanes:
 * one FMA, two loads and a store. l1:N, l2:N and l3:N are misses; N is a multiple of 4. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "scenario.h"

#ifdef UNMARKED
#undef begin
#undef end
#define begin(name) ((void)0)
#define end(name) ((void)0)
#endif

static void count(uint8_t event, uint8_t umask, uint64_t amount)
{
    void (*fake_pmu_count)(uint8_t, uint8_t, uint64_t) = dlsym(RTLD_DEFAULT, "fake_pmu_count");

    CHECK(fake_pmu_count);
    fake_pmu_count(event, umask, amount);
}

static int cpu_is(const char *name)
{
    const char *cpu = getenv("FAKE_CPU");

    return cpu && strstr(cpu, name);
}

static void count_steps(unsigned bits, unsigned lanes, uint64_t steps)
{
    unsigned width = lanes == 1 ? 0 : bits * lanes == 128 ? 1 : bits * lanes == 256 ? 2 : 3;

    if (cpu_is("zen")) {
        count(0x03, cpu_is("zen1") && bits == 64 ? 0x80 : 0x08, 2UL * lanes * steps);
        count(0x08, (uint8_t)(0x04 << width), steps);
        count(0x29, 0x01, 2 * steps);
        count(0x29, 0x02, steps);
        return;
    }
    if (cpu_is("hsw"))
        count(0xc6, 0x07, width == 2 ? steps : 0);
    else
        count(0xc7, (uint8_t)(1 << (2 * width + (bits == 32))), 2 * steps);
    count(0xd0, 0x81, 2 * steps);
    count(0xd0, 0x82, steps);
}

static void count_misses(unsigned level, uint64_t misses)
{
    if (level == 1) {
        count(cpu_is("zen") ? 0x60 : 0x51, cpu_is("zen") ? 0x80 : 0x01, misses);
    } else if (level == 2 && cpu_is("zen")) {
        count(0x64, 0x08, misses / 2);
        count(0x71, 0x1f, misses / 4);
        count(0x72, 0x1f, misses / 4);
    } else if (level == 2) {
        count(cpu_is("spr") ? 0x25 : 0xf1, 0x1f, misses);
    } else if (!cpu_is("zen")) {
        count(0x2e, 0x41, misses);
    }
}

static void do_work(void)
{
    for (char **word = arguments + 3; *word; word++) {
        char *rest;
        unsigned size = (unsigned)strtoul(*word + 1, &rest, 10);
        unsigned lanes = *rest == 'x' ? (unsigned)strtoul(rest + 1, &rest, 10) : 0;
        uint64_t amount = strtoull(rest + 1, NULL, 10);

        if (lanes)
            count_steps(size, lanes, amount);
        else
            count_misses(size, amount);
    }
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
