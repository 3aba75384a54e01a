/* Runs much of libc's code once on each of some threads, and prints their CPU time in ms. */
#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/clock.h"

enum { THREADS_MAX = 64 };

static pthread_barrier_t all_done;
static _Atomic uint64_t total_cpu_ns;

static void *run_once(void *unused)
{
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct tm date = { .tm_year = 100, .tm_mday = 1 };
    volatile double number = 0.7;
    char text[256];
    regex_t pattern;

    snprintf(text, sizeof(text), "%g %a %e", tgamma(number), jn(2, number), erfc(number));
    number = strtod(text, NULL);
    strftime(text, sizeof(text), "%c %U %j", &date);
    if (regcomp(&pattern, "(([a-z]+) |[0-9]{2,4})*(.)\\3", REG_EXTENDED | REG_ICASE) == 0) {
        number = regexec(&pattern, text, 0, NULL, 0);
        regfree(&pattern);
    }
    total_cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    /* A thread that ended would hand its translations to the next. */
    pthread_barrier_wait(&all_done);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS_MAX];
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;

    if (count < 1 || count > THREADS_MAX)
        return EXIT_FAILURE;
    pthread_barrier_init(&all_done, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run_once, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%.2f\n", (double)total_cpu_ns / (double)NS_PER_MS);
    return EXIT_SUCCESS;
}
