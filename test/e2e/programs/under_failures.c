/* The program of the tests that fail the runtime's calls. With REGIONS it has regions on two
 * threads. Without, it is measured whole, and has threads and a forked child. Each part does a
 * different number of FLOPs, so a total shows which are missing. */
#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/e2e/programs/scenario.h"

/* Under carm profile, the sender begins only after 50 ms. */
enum { PAUSE_MS = 100, EXIT_STATUS = 3 };

static void beside_a_thread(void *(*task)(void *), long own_flops, long threads_flops)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, task, &threads_flops) == 0);
    task(&own_flops);
    CHECK(pthread_join(thread, NULL) == 0);
}

#ifdef REGIONS

/* So many that the ledger has to grow, and the sender to map it again. */
enum { REGIONS_PER_THREAD = 200 };

static void *work_in_regions(void *flops)
{
    char name[16];

    for (int i = 0; i < REGIONS_PER_THREAD; i++) {
        snprintf(name, sizeof(name), "r%d", i);
        errno = EDOM;
        measure(name, *(long *)flops);
        CHECK(errno == EDOM);
    }
    return NULL;
}

/* 1 + 200 * (10 + 10000) + 2 FLOPs. */
SCENARIO(run)
{
    measure("first", 1);
    sleep_ms(PAUSE_MS);
    beside_a_thread(work_in_regions, 10, 10000);
    measure("last", 2);
    puts("done");
    fflush(stdout);
    exit(EXIT_STATUS);
}

#else

static void *work_plainly(void *flops)
{
    work(*(long *)flops);
    return NULL;
}

/* 111111 FLOPs. */
SCENARIO(run)
{
    int status;

    work(1);
    sleep_ms(PAUSE_MS);
    beside_a_thread(work_plainly, 10, 100);
    errno = EDOM;
    pid_t child = fork();
    CHECK(child >= 0 && errno == EDOM);
    if (child == 0) {
        beside_a_thread(work_plainly, 1000, 10000);
        puts("the child is done");
        fflush(stdout);
        exit(EXIT_STATUS + 1);
    }
    CHECK(wait(&status) == child && wait(NULL) == -1);
    work(100000);
    printf("the child's status is %d\n", status);
    exit(EXIT_STATUS);
}

#endif
