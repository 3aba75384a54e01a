/* A preload that single-steps one region of the original code. It writes the distinct instructions
 * to oracle.bin, 32 bytes apart, and how often each ran to oracle.counts; oracle.awk prices them
 * from objdump's text. It shares neither a decoder nor a table with the counting engine. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

enum { CAPACITY = 1 << 16, TRAP_FLAG = 0x100, LONGEST = 15, NOP = 0x90, RET = 0xc3 };

static struct {
    const uint8_t *pc;
    long count;
} steps[CAPACITY];
static long *recent[2];
static int has_returned;

static int finish(const char *name)
{
    FILE *code = fopen("oracle.bin", "w"), *counts = fopen("oracle.counts", "w");
    long offset = 0;

    (void)name;
    for (size_t i = 0; code && counts && i < CAPACITY; i++) {
        uint8_t slot[32];

        if (steps[i].count <= 0)
            continue;
        memset(slot, NOP, sizeof(slot));
        fwrite(memcpy(slot, steps[i].pc, LONGEST), sizeof(slot), 1, code);
        fprintf(counts, "%lx: %ld\n", offset, steps[i].count);
        offset += sizeof(slot);
    }
    return !code || !counts || fclose(code) || fclose(counts);
}

int PAPI_hl_region_end(const char *name) __attribute__((alias("finish")));

/* A string instruction traps after each repetition, and also once if there is none. */
static int repeats_nothing(const uint8_t *pc, greg_t rcx)
{
    uint8_t opcode = (pc[1] & 0xf0) == 0x40 ? pc[2] : pc[1];

    return (pc[0] == 0xf3 || pc[0] == 0xf2) && opcode >= 0xa4 && opcode <= 0xaf && rcx == 0;
}

static void on_step(int signal_number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const uint8_t *pc = (const uint8_t *)registers[REG_RIP];
    size_t i = (uintptr_t)pc % CAPACITY;

    (void)signal_number, (void)info;
    if (pc == (const uint8_t *)finish) {
        /* The call and its jump through the PLT belong to the end, not to the region. */
        --*recent[0];
        --*recent[1];
        registers[REG_EFL] &= ~TRAP_FLAG;
    } else if (!has_returned) {
        has_returned = *pc == RET;
    } else if (!repeats_nothing(pc, registers[REG_RCX])) {
        while (steps[i].pc && steps[i].pc != pc)
            i = (i + 1) % CAPACITY;
        steps[i].pc = pc;
        steps[i].count++;
        recent[1] = recent[0];
        recent[0] = &steps[i].count;
    }
}

int PAPI_hl_region_begin(const char *name)
{
    (void)name;
    sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO },
              NULL);
    __asm__ volatile("pushfq; orq $0x100, (%%rsp); popfq; nop" ::: "cc", "memory");
    return 0;
}
