/* Regions used well and badly. */
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "cpu_budget.h"
#include "include/carm.h"
#include "scenario.h"

SCENARIO(simple)
{
    measure("a", number ? number : 1000);
}

SCENARIO(sleep_for)
{
    begin("a");
    work(1000);
    sleep_ms(number);
    end("a");
}

SCENARIO(nested)
{
    begin("outer");
    work(100);
    for (int i = 0; i < 3; i++)
        measure("inner", 1000);
    end("outer");
    measure("inner", 20000);
}

static void recurse(long depth)
{
    begin("self");
    work(10);
    if (depth > 1)
        recurse(depth - 1);
    end("self");
}

SCENARIO(recursion)
{
    recurse(number);
    measure("after", 7);
}

SCENARIO(both_apis)
{
    CARM_REGION_BEGIN("header");
    CHECK(begin("papi") == 0);
    work(5);
    CHECK(PAPI_hl_read("papi") == 0);
    CHECK(end("papi") == 0);
    CARM_REGION_END("header");
    CHECK(PAPI_hl_stop() == 0);
    measure("papi", 6);
}

SCENARIO(reused_buffer)
{
    char name[3] = "";

    for (name[0] = 'a'; name[0] <= 'c'; name[0]++)
        measure(name, name[0]);
    measure(memcpy(name, "cd", 3), 1);
    measure(memcpy(name, "c", 2), 1000);
}

SCENARIO(end_without_begin)
{
    for (int i = 0; i < 5; i++)
        end("stray");
    measure("good", 1000);
}

SCENARIO(out_of_order)
{
    for (int i = 0; i < 5; i++) {
        begin("first");
        begin("second");
        work(10);
        end("first");
        end("second");
    }
    measure("good", 1000);
}

SCENARIO(left_open)
{
    measure("good", 1000);
    begin("forgotten");
    work(500);
}

SCENARIO(null_name)
{
    begin("good");
    measure(NULL, 400);
    measure(NULL, 600);
    end("good");
}

SCENARIO(odd_names)
{
    measure("say \"hi\" \\", 1);
    measure("line\nbreak\033[31m", 2);
    measure("bad\xff\xc0\xaf", 3);
    measure("bad\xfe", 4);
    measure("gr\xc3\xbcn", 5);
    measure("", 6);
    measure("%s%n", 7);
}

SCENARIO(long_name)
{
    char *name = calloc((size_t)number + 1, 1);

    CHECK(name);
    measure("good", 1000);
    measure(memset(name, 'x', (size_t)number), 5);
    free(name);
}

SCENARIO(many_regions)
{
    char name[32];

    for (long i = 0; i < number; i++) {
        snprintf(name, sizeof(name), "r%ld", i);
        measure(name, 1);
    }
    measure("r0", 1000000);
}

SCENARIO(many_stray_ends)
{
    char name[32];

    for (long i = 0; i < 1000; i++) {
        snprintf(name, sizeof(name), "r%ld", i);
        end(name);
    }
    measure("good", 1000);
}

static void *measure_argument(void *flops)
{
    measure("a", (long)flops);
    return NULL;
}

/* The first thread to be created is the last to begin a region. */
static void *measure_late(void *flops)
{
    sleep_ms(50);
    return measure_argument(flops);
}

SCENARIO(creation_order)
{
    pthread_t first, second;

    measure("a", 1);
    CHECK(pthread_create(&first, NULL, measure_late, (void *)10) == 0);
    CHECK(pthread_create(&second, NULL, measure_argument, (void *)100) == 0);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static int c11_thread(void *unused)
{
    (void)unused;
    measure("a", 10);
    return 0;
}

static long virtual_megabytes(void)
{
    FILE *file = fopen("/proc/self/statm", "r");
    char line[128];

    CHECK(file && fgets(line, sizeof(line), file));
    fclose(file);
    return strtol(line, NULL, 10) / 256;
}

SCENARIO(short_threads)
{
    long early = 0;

    for (long i = 0; i < number; i++) {
        thrd_t thread;

        CHECK(thrd_create(&thread, c11_thread, NULL) == thrd_success);
        thrd_join(thread, NULL);
        if (i == 100)
            early = virtual_megabytes();
    }
    CHECK(virtual_megabytes() < early + 200);
}

static void *leave_region_open(void *unused)
{
    begin("abandoned");
    work(300);
    pthread_exit(unused);
}

SCENARIO(thread_leaves_region_open)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, leave_region_open, NULL) == 0);
    pthread_join(thread, NULL);
    measure("good", 1000);
}

/* One thread alone. The rows keep the runtime's threads at work during a region that, like the
 * first C++ exception, makes the system call that would wake a pool. */
SCENARIO(alone_while_reporting)
{
    char name[32];

    for (int i = 0; i < 3000; i++) {
        snprintf(name, sizeof(name), "row%d", i);
        measure(name, 1);
    }
    begin("alone");
    syscall(SYS_futex, name, FUTEX_WAKE_PRIVATE, 1);
    sleep_ms(700);
    end("alone");
}

/* Makes one more call than the run before it did. */
SCENARIO(differs_each_run)
{
    FILE *log = fopen("runs.log", "a");

    CHECK(log && fputc('x', log) != EOF);
    for (long calls = ftell(log); calls > 0; calls--)
        measure("a", 10);
    fclose(log);
}

SCENARIO(touch_pages)
{
    size_t size = (size_t)number * (size_t)getpagesize();
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    begin("a");
    memset(memory, 1, size);
    end("a");
}

SCENARIO(flops_from_input)
{
    char line[32];

    CHECK(fgets(line, sizeof(line), stdin));
    measure("a", strtol(line, NULL, 10));
}

__attribute__((noinline)) static void shared_loop(long flops)
{
    work(flops);
}

/* It reaches its regions only if `number` is set. */
SCENARIO(skips_start)
{
    shared_loop(1000);
    if (!number)
        return;
    begin("solve");
    shared_loop(60000000);
    begin("inner");
    shared_loop(20000000);
    end("inner");
    end("solve");
    begin("output");
    shared_loop(10000000);
    end("output");
}

SCENARIO(sleeps_around)
{
    sleep_ms(number);
    begin("a");
    sleep_ms(number);
    end("a");
    sleep_ms(number);
}

SCENARIO(busy_in_short_calls)
{
    for (struct cpu_budget budget = cpu_budget_of_us(300000); cpu_budget_lasts(&budget);) {
        begin("a");
        work(10000);
        end("a");
    }
}
