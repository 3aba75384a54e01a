#pragma once

#include <asm/perf_regs.h>
#include <elf.h>
#include <stdint.h>
#include <ucontext.h>

enum { ARCH_SLOT_RELOCATION = R_AARCH64_GLOB_DAT };
enum { ARCH_CAN_SAMPLE = 1, ARCH_PERF_PC_REGISTER = PERF_REG_ARM64_PC };

#define ARCH_SIGNAL_HANDLER

static inline long kernel_call(long number, const long arguments[6])
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = arguments[0];
    register long x1 __asm__("x1") = arguments[1];
    register long x2 __asm__("x2") = arguments[2];
    register long x3 __asm__("x3") = arguments[3];
    register long x4 __asm__("x4") = arguments[4];
    register long x5 __asm__("x5") = arguments[5];

    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

static inline uintptr_t arch_interrupted_pc(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

/* Never inlined, so its caller has saved every register that the task may change. */
__attribute__((noipa, unused)) static void arch_call_on_stack(void (*task)(void), void *top)
{
    __asm__ volatile("mov x19, sp; mov sp, %1; blr %0; mov sp, x19"
                     :
                     : "r"(task), "r"(top)
                     : "x19", "x30", "cc", "memory");
}
