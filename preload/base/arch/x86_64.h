#pragma once

#include <asm/perf_regs.h>
#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include "preload/base/arch/frame.h"

enum { ARCH_SLOT_RELOCATION = R_X86_64_GLOB_DAT };
enum { ARCH_CAN_SAMPLE = 1, ARCH_PERF_PC_REGISTER = PERF_REG_X86_IP };

/* QEMU enters a handler with the stack misaligned. */
#define ARCH_SIGNAL_HANDLER __attribute__((force_align_arg_pointer))

/* The kernel leaves the program's alignment check on, which unaligned accesses would trip. */
static inline void arch_begin_signal_handler(void)
{
    const unsigned long long alignment_check = 1 << 18;

    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~alignment_check);
}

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

/* As unwind tables number them. */
enum { ARCH_DWARF_STACK_POINTER = 7, ARCH_DWARF_FRAME_POINTER = 6 };

static inline struct frame_registers arch_interrupted_frame(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;

    return (struct frame_registers){ (uintptr_t)registers[REG_RIP], (uintptr_t)registers[REG_RSP],
                                     (uintptr_t)registers[REG_RBP], 0 };
}

/* Whether the 8 bytes end with a direct or an indirect call. */
static inline bool arch_ends_with_call(const uint8_t bytes[8])
{
    bool is_call = bytes[3] == 0xe8;

    for (int start = 1; start < 7; start++)
        is_call |= bytes[start] == 0xff && (bytes[start + 1] & 0x38) == 0x10;
    return is_call;
}

/* Where such a call goes, if it is direct; else 0. */
static inline uintptr_t arch_call_target(const uint8_t bytes[8])
{
    int32_t distance;

    memcpy(&distance, bytes + 4, sizeof(distance));
    return bytes[3] == 0xe8 ? (uintptr_t)(bytes + 8) + distance : 0;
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
