/* Spends its time in known ways. It is built without region calls, so that it is counted whole. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/e2e/programs/cpu_budget.h"
#include "test/e2e/programs/scenario.h"

enum { FLOPS = 200000000 };

__attribute__((noinline)) static void compute(void)
{
    work(FLOPS);
}

SCENARIO(computes)
{
    compute();
}

SCENARIO(sleeps)
{
    compute();
    sleep_ms(number);
}

SCENARIO(reads_zeros)
{
    static char buffer[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);

    for (struct cpu_budget budget = cpu_budget_of_us(250000); cpu_budget_lasts(&budget);)
        CHECK(read(fd, buffer, sizeof(buffer)) > 0);
}

/* Making the mapping takes microseconds, and filling it and taking it down a thousand times that.
 */
SCENARIO(maps_and_unmaps)
{
    const size_t size = 32 << 20;

    for (struct cpu_budget budget = cpu_budget_of_us(1000000); cpu_budget_lasts(&budget);) {
        char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        CHECK(pages != MAP_FAILED);
        madvise(pages, size, MADV_NOHUGEPAGE);
        for (size_t offset = 0; offset < size; offset += 4096)
            pages[offset] = 1;
        munmap(pages, size);
    }
}

static void *compute_on_thread(void *unused)
{
    compute();
    return unused;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

SCENARIO(hands_work_over)
{
    pthread_t helper, worker;

    CHECK(pthread_create(&helper, NULL, idle, NULL) == 0);
    compute();
    CHECK(pthread_create(&worker, NULL, compute_on_thread, NULL) == 0);
    pthread_join(worker, NULL);
}

SCENARIO(crashes)
{
    work(1000);
    raise(SIGSEGV);
}

static void run_command(char **words)
{
    if (fork() == 0) {
        execv(words[0], words);
        _exit(127);
    }
    CHECK(wait(NULL) > 0);
}

/* launches MILLISECONDS COMMAND...: after sleeping for that long. */
SCENARIO(launches)
{
    sleep_ms(number);
    run_command(arguments + 3);
}

/* drives MILLISECONDS COMMAND...: after working on integers for that long. */
SCENARIO(drives)
{
    for (struct cpu_budget budget = cpu_budget_of_us(1000 * number); cpu_budget_lasts(&budget);) {
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    }
    run_command(arguments + 3);
}
