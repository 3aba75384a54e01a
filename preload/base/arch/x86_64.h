#pragma once

#include <asm/perf_regs.h>
#include <elf.h>
#include <stdint.h>
#include <ucontext.h>

enum { ARCH_SLOT_RELOCATION = R_X86_64_GLOB_DAT };
enum { ARCH_CAN_SAMPLE = 1, ARCH_PERF_PC_REGISTER = PERF_REG_X86_IP };

/* QEMU enters a handler with the stack misaligned. */
#define ARCH_SIGNAL_HANDLER __attribute__((force_align_arg_pointer))

static inline long kernel_call(long number, const long arguments[6])
{
    /* Loaded first, since a sanitizer's checks between the next lines would undo them. */
    long a = arguments[0], b = arguments[1], c = arguments[2];
    long d = arguments[3], e = arguments[4], f = arguments[5];
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uintptr_t arch_interrupted_pc(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

__attribute__((naked, noinline, unused)) static void
arch_call_on_stack(__attribute__((unused)) void (*task)(void), __attribute__((unused)) void *top)
{
    __asm__("push %rbp; mov %rsp, %rbp; mov %rsi, %rsp; call *%rdi; leave; ret");
}

#define ARCH_FORWARDS_CALLS 1

#define ARCH_DEFINE_FORWARDER(name, choose)                                                        \
    __asm__(".pushsection .text; .globl " #name "; .type " #name ", @function; " #name ":;"        \
            ".cfi_startproc; endbr64;"                                                             \
            "push %rdi; push %rsi; push %rsi; .cfi_adjust_cfa_offset 24;"                          \
            "call " #choose ";"                                                                    \
            "pop %rsi; pop %rsi; pop %rdi; .cfi_adjust_cfa_offset -24;"                            \
            "jmp *%rax; .cfi_endproc; .size " #name ", . - " #name "; .popsection")

/* movabs $target, %rax; jmp *%rax */
static inline size_t arch_make_jump(uint8_t *code, uintptr_t target)
{
    __builtin_memcpy(code, "\x48\xb8", 2);
    __builtin_memcpy(code + 2, &target, 8);
    __builtin_memcpy(code + 10, "\xff\xe0", 2);
    return 12;
}
