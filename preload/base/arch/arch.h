/* What the runtime must know of a CPU, apart from the counting engine. Each CPU's header has:
 *
 *   kernel_call(number, arguments)  makes a system call; returns its result or -errno
 *   ARCH_SLOT_RELOCATION            the relocation that fills a slot of the global offset table
 *   ARCH_SIGNAL_HANDLER             the attributes that a signal handler needs
 *   ARCH_CAN_SAMPLE                 whether the next two mean anything
 *   ARCH_PERF_PC_REGISTER           perf's number for the program counter
 *   arch_interrupted_pc(context)    where a signal interrupted the thread
 *   arch_call_on_stack(task, top)   calls `task` on the stack that ends at `top` */
#pragma once

#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
#include "preload/base/arch/x86_64.h"
#elif defined(__aarch64__)
#include "preload/base/arch/aarch64.h"
#else
#include "preload/base/arch/other.h"
#endif
