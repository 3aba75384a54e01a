/* What the runtime must know of a CPU, apart from the counting engine. Each CPU's header has:
 *
 *   kernel_call(number, arguments)  makes a system call; returns its result or -errno
 *   ARCH_SLOT_RELOCATION            the relocation that fills a slot of the global offset table
 *   ARCH_SIGNAL_HANDLER             the attributes that a signal handler needs
 *   arch_begin_signal_handler()     undoes what the program has set that C code cannot run with
 *   ARCH_CAN_SAMPLE                 whether the next two mean anything
 *   ARCH_PERF_PC_REGISTER           perf's number for the program counter
 *   arch_interrupted_pc(context)    where a signal interrupted the thread
 *   arch_call_on_stack(task, top)   calls `task` on the stack that ends at `top`
 *   arch_make_jump(code, target)    writes a jump that can lie anywhere; returns its size, or 0
 *   ARCH_FORWARDS_CALLS             whether it has arch_call_with_words, and the next one
 *   ARCH_DEFINE_FORWARDER(name, choose)  defines a function of two arguments. It jumps to the one
 *                                   that `choose` returns for them, which so sees the same caller
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum { ARCH_JUMP_SIZE_MAX = 32 };

/* Calls `function` with `count` arguments that are integers or pointers. `words` has room for at
 * least 8. Only where ARCH_FORWARDS_CALLS. */
void arch_call_with_words(void *function, const uintptr_t *words, size_t count);

#if defined(__x86_64__)
#include "preload/base/arch/x86_64.h"
#elif defined(__aarch64__)
#include "preload/base/arch/aarch64.h"
#else
#include "preload/base/arch/other.h"
#endif
