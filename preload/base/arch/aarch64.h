#pragma once

#include <asm/perf_regs.h>
#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include "preload/base/arch/frame.h"

enum { ARCH_SLOT_RELOCATION = R_AARCH64_GLOB_DAT };
enum { ARCH_CAN_SAMPLE = 1, ARCH_PERF_PC_REGISTER = PERF_REG_ARM64_PC };

#define ARCH_SIGNAL_HANDLER

static inline void arch_begin_signal_handler(void)
{
}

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

/* As unwind tables number them. */
enum { ARCH_DWARF_STACK_POINTER = 31, ARCH_DWARF_FRAME_POINTER = 29 };

static inline struct frame_registers arch_interrupted_frame(const ucontext_t *context)
{
    const mcontext_t *registers = &context->uc_mcontext;

    return (struct frame_registers){ registers->pc, registers->sp, registers->regs[29],
                                     registers->regs[30] };
}

/* Whether the 8 bytes end with BL or BLR. */
static inline bool arch_ends_with_call(const uint8_t bytes[8])
{
    return (bytes[7] & 0xfc) == 0x94 || (bytes[7] == 0xd6 && bytes[6] == 0x3f);
}

/* Where such a call goes, if it is direct; else 0. */
static inline uintptr_t arch_call_target(const uint8_t bytes[8])
{
    uint32_t instruction;

    memcpy(&instruction, bytes + 4, sizeof(instruction));
    return (bytes[7] & 0xfc) == 0x94 ? (uintptr_t)(bytes + 4) + (int32_t)(instruction << 6) / 16
                                     : 0;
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

#define ARCH_FORWARDS_CALLS 1

/* hint 34 is bti c. */
#define ARCH_DEFINE_FORWARDER(name, choose)                                                        \
    __asm__(".pushsection .text; .balign 4; .globl " #name "; .type " #name ", %function;" #name   \
            ":; .cfi_startproc; hint 34;"                                                          \
            "stp x29, x30, [sp, -32]!; .cfi_def_cfa_offset 32; .cfi_offset 30, -24;"               \
            "stp x0, x1, [sp, 16]; bl " #choose "; mov x16, x0; ldp x0, x1, [sp, 16];"             \
            "ldp x29, x30, [sp], 32; .cfi_def_cfa_offset 0; .cfi_restore 30;"                      \
            "br x16; .cfi_endproc; .size " #name ", . - " #name "; .popsection")

/* bti c; ldr x16, 1f; br x16; 1: target */
static inline size_t arch_make_jump(uint8_t *code, uintptr_t target)
{
    const uint32_t instructions[] = { 0xd503245f, 0x58000050, 0xd61f0200 };

    __builtin_memcpy(code, instructions, sizeof(instructions));
    __builtin_memcpy(code + sizeof(instructions), &target, sizeof(target));
    return sizeof(instructions) + sizeof(target);
}
