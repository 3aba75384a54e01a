/* Signals in regions. Each scenario checks what it sees; signals.bats checks the counts. */
#include <asm/prctl.h>
#include <errno.h>
#include <execinfo.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "scenario.h"

typedef void info_handler(int, siginfo_t *, void *);

extern char __executable_start[], etext[]; /* NOLINT(bugprone-reserved-identifier) */

static volatile long handled, pcs_in_program;
static sigjmp_buf recovery;

static greg_t *registers_of(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

static void install(int signal_number, info_handler *handler, int flags)
{
    struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };

    CHECK(sigaction(signal_number, &action, NULL) == 0);
}

static void set_timer(int which, long microseconds)
{
    const struct itimerval timer = { { 0, microseconds }, { 0, microseconds } };

    CHECK(setitimer(which, &timer, NULL) == 0);
}

static void count_signal(int signal_number, siginfo_t *info, void *context)
{
    const char *pc = (const char *)registers_of(context)[REG_RIP];

    CHECK(info->si_signo == signal_number);
    __atomic_add_fetch(&pcs_in_program, pc >= __executable_start && pc < etext, __ATOMIC_RELAXED);
    __atomic_add_fetch(&handled, 1, __ATOMIC_RELAXED);
    work(1000);
}

static __attribute__((noinline)) long step(long value, char *buffer)
{
    long count = 24;

    __asm__ volatile("rep stosb" : "+D"(buffer), "+c"(count) : "a"(value) : "memory");
    work(1);
    return value % 3 ? value * 5 + 1 : value / 3 + 7;
}

static long churn(long rounds, int with_regions)
{
    long (*volatile indirect)(long, char *) = step;
    char buffer[24];
    long value = 1;

    for (long i = 0; i < rounds; i++) {
        if (with_regions)
            begin("inner");
        value = indirect(step(value, buffer), buffer) % 1000003;
        if (with_regions)
            end("inner");
        if (i % 64 == 0)
            getppid();
        for (volatile int turn = 0; i % 16 == 0 && turn < 20; turn++) {
            if (turn % 8 == 0)
                buffer[turn] = 1;
        }
    }
    return value;
}

/* Two timers strike every kind of instruction that the engine adds, and with `number` set, the
 * hooks too. Prints the FLOPs to expect: 2 a round and 1000 a signal. */
SCENARIO(storm)
{
    const long rounds = number ? 1000000 : 10000000;
    long expected = churn(rounds, 0);
    timer_t timer;

    install(SIGALRM, count_signal, 0);
    install(SIGRTMIN, count_signal, 0);
    CHECK(timer_create(CLOCK_MONOTONIC,
                       &(struct sigevent){ .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN },
                       &timer) == 0);
    begin("a");
    set_timer(ITIMER_REAL, 100);
    timer_settime(timer, 0, &(struct itimerspec){ { 0, 99000 }, { 0, 99000 } }, NULL);
    long value = churn(rounds, (int)number);
    set_timer(ITIMER_REAL, 0);
    timer_delete(timer);
    end("a");
    CHECK(value == expected);
    CHECK(handled > 10);
    printf("%ld\n", 2 * rounds + 1000 * handled);
}

static double wave(long rounds)
{
    double sum = 0;

    for (long i = 0; i < rounds; i++)
        sum += exp(-(double)(i % 50)) * sin((double)i * 0.001);
    return sum;
}

/* libm's constants are out of the code cache's reach, so registers stay reserved for long. */
SCENARIO(storm_in_library)
{
    volatile long rounds = 5000000;
    volatile double expected = wave(rounds);

    install(SIGALRM, count_signal, 0);
    begin("a");
    set_timer(ITIMER_REAL, 50);
    double sum = wave(rounds);
    set_timer(ITIMER_REAL, 0);
    end("a");
    CHECK(sum == expected);
    CHECK(handled > 10);
}

/* `number` picks when and how the handler is installed. */
SCENARIO(program_counter)
{
    struct {
        void *handler;
        unsigned long flags;
        void *restorer;
        uint64_t mask;
    } raw;

    measure("earlier", 1);
    install(SIGALRM, count_signal, 0);
    CHECK(syscall(SYS_rt_sigaction, SIGALRM, NULL, &raw, 8) == 0 && raw.handler == count_signal);
    signal(SIGALRM, SIG_DFL);
    if (number == 0)
        install(SIGALRM, count_signal, 0);
    if (number == 1)
        CHECK(syscall(SYS_rt_sigaction, SIGALRM, &raw, NULL, 8) == 0);
    for (int place = 2; place <= 3; place++) {
        register long size __asm__("r10") = 8;
        long result = SYS_rt_sigaction;

        if (number == place)
            __asm__ volatile("syscall"
                             : "+a"(result)
                             : "D"(SIGALRM), "S"(&raw), "d"(0), "r"(size)
                             : "rcx", "r11", "memory");
        if (place == 2)
            begin("a");
    }
    set_timer(ITIMER_REAL, 1000);
    while (handled < 50)
        continue;
    set_timer(ITIMER_REAL, 0);
    end("a");
    CHECK(pcs_in_program >= 48); /* the others may be in setitimer */
    printf("%ld\n", 1000 * handled);
}

extern const char faulting_load[], after_faulting_load[];

static void emulate_load(int signal_number, siginfo_t *info, void *context)
{
    greg_t *registers = registers_of(context);

    CHECK(registers[REG_RIP] == (greg_t)faulting_load);
    CHECK(info->si_addr == (signal_number == SIGSEGV ? (void *)16 : (void *)faulting_load));
    registers[REG_RIP] = (greg_t)after_faulting_load;
    registers[REG_RAX] = 42;
}

/* An addition before the fault, one that the handler skips, and one after. */
long load_with_fault(long address);
__asm__(".text\nload_with_fault: mov %rdi, %rax\n addsd %xmm0, %xmm0\n"
        "faulting_load: mov (%rax), %rax\n addsd %xmm0, %xmm0\n"
        "after_faulting_load: addsd %xmm0, %xmm0\n ret");

SCENARIO(change_context)
{
    static char alternate[1 << 16];

    CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof(alternate) }, NULL) == 0);
    install(SIGSEGV, emulate_load, SA_ONSTACK);
    begin("a");
    for (int i = 0; i < 100; i++)
        CHECK(load_with_fault(16) == 42);
    end("a");
}

static void check_address_and_jump(int signal_number, siginfo_t *info, void *context)
{
    CHECK(info->si_addr == (void *)registers_of(context)[REG_RIP]);
    CHECK((char *)info->si_addr >= __executable_start && (char *)info->si_addr < etext);
    work(10);
    siglongjmp(recovery, signal_number);
}

SCENARIO(jump_out)
{
    install(SIGILL, check_address_and_jump, 0);
    begin("a");
    for (volatile int i = 0; i < 100; i++) {
        if (sigsetjmp(recovery, 1) == 0)
            __builtin_trap();
        work(100);
    }
    end("a");
}

static char *guarded_page;

static void unprotect(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number;
    CHECK(info->si_addr == guarded_page && registers_of(context)[REG_RCX] == 4096);
    CHECK(mprotect(guarded_page, 4096, PROT_READ | PROT_WRITE) == 0);
}

/* Stores 1 MB + 4096 bytes with one instruction that faults near its end. */
SCENARIO(fault_in_string)
{
    long size = (1 << 20) + 4096;
    char *memory =
        mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    guarded_page = memory + (1 << 20);
    CHECK(mprotect(guarded_page, 4096, PROT_NONE) == 0);
    install(SIGSEGV, unprotect, 0);
    begin("a");
    __asm__ volatile("rep stosb" : "+D"(memory), "+c"(size) : "a"(7) : "memory");
    end("a");
    CHECK(guarded_page[4095] == 7);
}

static int channel[2];

static void feed_channel(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)info, (void)context;
    CHECK(write(channel[1], "x", 1) == 1);
}

SCENARIO(interrupted_call)
{
    const struct itimerval once = { .it_value = { 0, 50000 } };
    char byte;

    CHECK(pipe(channel) == 0);
    begin("a");
    install(SIGALRM, feed_channel, SA_RESTART);
    setitimer(ITIMER_REAL, &once, NULL);
    CHECK(read(channel[0], &byte, 1) == 1);
    install(SIGALRM, feed_channel, 0);
    setitimer(ITIMER_REAL, &once, NULL);
    CHECK(pause() == -1 && errno == EINTR);
    work(1000);
    end("a");
}

static void first_handler(int signal_number)
{
    handled += signal_number;
}

static void (*replaced)(int);

static void chaining_handler(int signal_number)
{
    replaced(signal_number);
    handled++;
}

/* The program gets its own handlers back, or something that acts as they do. */
SCENARIO(query_and_chain)
{
    struct sigaction action;

    for (int in_region = 0; in_region < 2; in_region++) {
        if (in_region)
            begin("a");
        signal(SIGUSR1, first_handler);
        CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == first_handler);
        CHECK(signal(SIGUSR1, first_handler) == first_handler);
        CHECK(syscall(SYS_rt_sigaction, SIGUSR1, 8, NULL, 8) == -1 && errno == EFAULT);
        replaced = sysv_signal(SIGUSR1, chaining_handler);
        handled = 0;
        raise(SIGUSR1);
        CHECK(handled == SIGUSR1 + 1);
        CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    }
    work(1000);
    end("a");
}

static void trace_back(int signal_number, siginfo_t *info, void *context)
{
    void *frames[32];

    (void)signal_number, (void)info, (void)context;
    handled = backtrace(frames, 32);
}

SCENARIO(unwind_from_handler)
{
    install(SIGUSR1, trace_back, 0);
    raise(SIGUSR1);
    long native_depth = handled;
    begin("a");
    raise(SIGUSR1);
    work(1000);
    end("a");
    CHECK(handled == native_depth && handled > 4);
}

static void count_step(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)info;
    if (++handled == 20)
        registers_of(context)[REG_EFL] &= ~0x100;
}

SCENARIO(single_step)
{
    install(SIGTRAP, count_step, 0);
    begin("a");
    __asm__ volatile("sub $128, %%rsp; pushfq; orl $0x100, (%%rsp); popfq; .rept 40; nop; .endr;"
                     "add $128, %%rsp" ::
                         : "cc", "memory");
    end("a");
    CHECK(handled == 20);
}

static ucontext_t scheduler, coroutine;

static void run_coroutine(void)
{
    for (;;) {
        work(10);
        swapcontext(&coroutine, &scheduler);
    }
}

SCENARIO(switch_contexts)
{
    static char stack[8192];

    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
    makecontext(&coroutine, run_coroutine, 0);
    begin("a");
    for (volatile int i = 0; i < 100; i++)
        swapcontext(&scheduler, &coroutine);
    end("a");
}

SCENARIO(own_gs)
{
    static volatile long table[2] = { 0, 77 };
    long value;

    begin("a");
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, table) == 0);
    work(1000);
    __asm__ volatile("mov %%gs:8, %0" : "=r"(value));
    end("a");
    CHECK(value == 77);
}
