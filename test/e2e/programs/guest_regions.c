/* Regions whose own cost, or whose waiting, must stay out of the numbers. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "scenario.h"

static atomic_int arrivals;
static double values[2][512];

static inline void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* The second thread is `number` milliseconds late, and the first spins meanwhile. */
static void *step_and_spin(void *second)
{
    volatile double *own = values[second != NULL];

    if (second)
        sleep_ms(number);
    begin("step");
    for (size_t i = 0; i < 512; i++)
        own[i] = own[i] + 1;
    arrivals++;
    while (arrivals < 2)
        relax();
    end("step");
    return NULL;
}

SCENARIO(spin)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, step_and_spin, values) == 0);
    step_and_spin(NULL);
    pthread_join(thread, NULL);
}

SCENARIO(empty_regions)
{
    for (long i = 0; i < number; i++) {
        begin("empty");
        end("empty");
    }
}

/* The region takes turns with short sleeps outside it. */
SCENARIO(naps_between)
{
    for (int i = 0; i < 500; i++) {
        measure("awake", 20000);
        usleep(50);
    }
}

static pthread_barrier_t all_measured, file_opened;

static void *measure_and_wait(void *unused)
{
    measure("a", 10);
    pthread_barrier_wait(&all_measured);
    pthread_barrier_wait(&file_opened);
    return unused;
}

/* Prints how many descriptors it gets while `number` threads with regions live. */
SCENARIO(open_files)
{
    pthread_t threads[256];
    int count = 0;

    pthread_barrier_init(&all_measured, NULL, number + 1);
    pthread_barrier_init(&file_opened, NULL, number + 1);
    for (long i = 0; i < number; i++)
        CHECK(pthread_create(&threads[i], NULL, measure_and_wait, NULL) == 0);
    pthread_barrier_wait(&all_measured);
    while (open("/dev/null", O_RDONLY) >= 0)
        count++;
    pthread_barrier_wait(&file_opened);
    for (long i = 0; i < number; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", count);
}

static void *measure_once(void *unused)
{
    measure("a", 1000);
    return unused;
}

SCENARIO(short_threads)
{
    pthread_t threads[16];

    for (long started = 0; started < number; started += 16) {
        for (size_t i = 0; i < 16; i++)
            CHECK(pthread_create(&threads[i], NULL, measure_once, NULL) == 0);
        for (size_t i = 0; i < 16; i++)
            pthread_join(threads[i], NULL);
    }
}
