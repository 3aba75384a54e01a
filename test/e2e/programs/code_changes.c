/* Code that the engine must not run stale, or cannot follow at all. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scenario.h"

enum { PAGE = 4096 };
typedef int value_function(void);

static void write_function(uint8_t *code, int value)
{
    const uint8_t return_constant[] = { 0xb8, (uint8_t)value, 0, 0, 0, 0xc3 };

    memcpy(code, return_constant, sizeof(return_constant));
}

static uint8_t *map_code(int protection, int flags, int fd)
{
    uint8_t *code = mmap(NULL, PAGE, protection, flags, fd, 0);

    CHECK(code != MAP_FAILED);
    return code;
}

SCENARIO(unreadable_briefly)
{
    uint8_t *code = map_code(PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1);

    write_function(code, 1);
    CHECK(mprotect(code, PAGE, PROT_EXEC) == 0);
    begin("a");
    work(200000000);
    CHECK(((value_function *)code)() == 1);
    end("a");
}

static volatile int has_had_region;

/* The engine would warn of the unreadable code if it still followed this thread. */
static void *compute_then_call(void *code)
{
    while (!has_had_region)
        sleep_ms(1);
    work(400000000);
    CHECK(((value_function *)code)() == 1);
    return NULL;
}

SCENARIO(thread_from_before_regions)
{
    uint8_t *code = map_code(PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    pthread_t thread;

    write_function(code, 1);
    CHECK(mprotect(code, PAGE, PROT_EXEC) == 0);
    CHECK(pthread_create(&thread, NULL, compute_then_call, code) == 0);
    measure("a", 1000);
    has_had_region = 1;
    pthread_join(thread, NULL);
}

int patchable(void);
__asm__(".text\n.balign 4096\npatchable: mov $0, %eax\nret\n.balign 4096");

static void patch(int value, long by_syscall)
{
    uint8_t *code = (uint8_t *)patchable;

    CHECK(mprotect(code, PAGE, PROT_READ | PROT_WRITE) == 0);
    write_function(code, value);
    CHECK((by_syscall ? syscall(SYS_mprotect, code, PAGE, PROT_READ | PROT_EXEC)
                      : mprotect(code, PAGE, PROT_READ | PROT_EXEC)) == 0);
}

SCENARIO(patch_in_region)
{
    begin("a");
    for (int value = 0; value < 20; value++) {
        patch(value, value % 2);
        CHECK(patchable() == value);
        work(50);
    }
    end("a");
}

SCENARIO(patch_between_regions)
{
    for (int value = 0; value < 20; value++) {
        patch(value, value % 2);
        begin("a");
        CHECK(patchable() == value);
        work(50);
        end("a");
    }
}

static pthread_barrier_t turn;
static value_function *volatile loaded;

static void *call_plugins(void *unused)
{
    begin("a");
    for (int round = 0; round < 20; round++) {
        pthread_barrier_wait(&turn);
        CHECK(loaded() == 1 + round % 2);
        work(50);
        pthread_barrier_wait(&turn);
    }
    end("a");
    return unused;
}

/* Another thread, in a region of its own if `number` is set, swaps two libraries. */
SCENARIO(reload_library)
{
    pthread_t thread;

    pthread_barrier_init(&turn, NULL, 2);
    CHECK(pthread_create(&thread, NULL, call_plugins, NULL) == 0);
    if (number)
        begin("loader");
    for (int round = 0; round < 20; round++) {
        void *plugin = dlopen(arguments[3 + round % 2], RTLD_NOW);

        CHECK(plugin);
        loaded = dlsym(plugin, "plugin_value");
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        dlclose(plugin);
    }
    if (number)
        end("loader");
    pthread_join(thread, NULL);
}

/* More fragments than the smallest cache holds. */
__asm__(".text\nlong_code: .rept 100000\n addsd %xmm0, %xmm0\n jmp 1f\n1:\n.endr\nret");
void long_code(void);

SCENARIO(overflow_cache)
{
    begin("a");
    long_code();
    long_code();
    end("a");
}

static sigjmp_buf recovery;

static void recover(int signal_number)
{
    siglongjmp(recovery, signal_number);
}

SCENARIO(unknown_opcode)
{
    signal(SIGILL, recover);
    begin("probe");
    if (sigsetjmp(recovery, 1) == 0) {
        __asm__ volatile(".byte 0x06"); /* push %es, which 64-bit code does not have */
        CHECK(!"the opcode is illegal");
    }
    end("probe");
    measure("after", 1000);
}

int far_operands(void);

SCENARIO(far_data)
{
    begin("a");
    CHECK(far_operands());
    end("a");
}
