#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>
#include <unistd.h>

#include "preload/base/arch/frame.h"

enum { ARCH_SLOT_RELOCATION = 0 };
enum { ARCH_CAN_SAMPLE = 0, ARCH_PERF_PC_REGISTER = 0 };

#define ARCH_SIGNAL_HANDLER
#define ARCH_FORWARDS_CALLS 0

static inline void arch_begin_signal_handler(void)
{
}

static inline long kernel_call(long number, const long arguments[6])
{
    int saved_errno = errno;
    long result = syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                          arguments[4], arguments[5]);

    if (result == -1)
        result = -errno;
    errno = saved_errno;
    return result;
}

enum { ARCH_DWARF_STACK_POINTER = 0, ARCH_DWARF_FRAME_POINTER = 1 };

static inline struct frame_registers arch_interrupted_frame(const ucontext_t *context)
{
    (void)context;
    return (struct frame_registers){ 0 };
}

static inline bool arch_ends_with_call(const uint8_t bytes[8])
{
    (void)bytes;
    return false;
}

static inline uintptr_t arch_call_target(const uint8_t bytes[8])
{
    (void)bytes;
    return 0;
}

static inline uintptr_t arch_interrupted_pc(const ucontext_t *context)
{
    (void)context;
    return 0;
}

static inline void arch_call_on_stack(void (*task)(void), void *top)
{
    (void)top;
    task();
}

static inline size_t arch_make_jump(uint8_t *code, uintptr_t target)
{
    (void)code;
    (void)target;
    return 0;
}
