/* The crossings between the program, the code cache and C. entry.h and gate.h describe them. */
#include "preload/dbi/layout.h"

#define SYS_RT_SIGRETURN 15

.macro FUNCTION name
	.globl \name
	.hidden \name
	.type \name, @function
	.balign 16
\name:
.endm

.macro LOAD_ENGINE register
	mov dbi_engine@gottpoff(%rip), \register
	mov %fs:(\register), \register
.endm

/* C needs the direction flag clear, and does unaligned accesses that the program may have set the
 * alignment check to refuse. */
.macro CLEAR_FLAGS
	pushq $2
	popfq
.endm

	.text

FUNCTION gate_call
	.cfi_startproc
	mov (%rsp), %rcx
	sub $8, %rsp
	.cfi_adjust_cfa_offset 8
	call gate_run
	add $8, %rsp
	.cfi_adjust_cfa_offset -8
	test %rax, %rax
	jnz 1f
	ret
1:	mov %rax, %rdx
	xor %eax, %eax
	pop %rcx
	.cfi_adjust_cfa_offset -8
	.cfi_register %rip, %rcx
	jmp *%rdx
	.cfi_endproc
	.size gate_call, . - gate_call

FUNCTION dbi_switch
	pushfq
	push %rbx
	push %r8
	push %r9
	sub $8, %rsp
	CLEAR_FLAGS
	mov %rdi, %rbx
	mov dbi_xsave_mask(%rip), %eax
	mov dbi_xsave_mask+4(%rip), %edx
	xsave64 ENGINE_XSAVE_AREA(%rbx)
	call dispatch
	mov dbi_xsave_mask(%rip), %eax
	mov dbi_xsave_mask+4(%rip), %edx
	xrstor64 ENGINE_XSAVE_AREA(%rbx)
	add $8, %rsp
	pop %r9
	pop %r8
	pop %rbx
	popfq
	ret
	.size dbi_switch, . - dbi_switch

FUNCTION dbi_return_from_signal
	mov %rdi, %rsp
	mov $SYS_RT_SIGRETURN, %eax
	syscall
	ud2
	.size dbi_return_from_signal, . - dbi_return_from_signal

FUNCTION dbi_handler_thunks
	.cfi_startproc
	.set number, 0
	.rept HANDLER_THUNK_COUNT
	mov dbi_handlers+8*number(%rip), %r11
	jmp .Lsignal
	.balign HANDLER_THUNK_SIZE
	.set number, number + 1
	.endr
.Lsignal:
	/* The kernel puts the context right above the return address. Anything else is a handler
	 * that calls the one that it replaced. */
	lea 8(%rsp), %rax
	cmp %rax, %rdx
	jne .Lrun_natively
	LOAD_ENGINE %rax
	test %rax, %rax
	jz .Lrun_natively
	movzbl ENGINE_STATE(%rax), %r8d
	cmp $STATE_OUTSIDE, %r8d
	jne .Lin_region
.Lrun_natively:
	xor %eax, %eax
	jmp *%r11
.Lin_region:
	movb $STATE_RUNTIME, ENGINE_STATE(%rax)
	.globl dbi_signal_guarded
	.hidden dbi_signal_guarded
dbi_signal_guarded:
	pushfq
	push %rdi
	push %rsi
	push %rdx
	push %rdx
	.cfi_adjust_cfa_offset 40
	CLEAR_FLAGS
	mov %r11, %rcx
	call signal_arrived
	mov %rax, %r11
	lea .Lreturn(%rip), %rax
	test %r11, %r11
	cmovz %rax, %r11
	xor %eax, %eax
	pop %rdx
	pop %rdx
	pop %rsi
	pop %rdi
	popfq
	.cfi_adjust_cfa_offset -40
	jmp *%r11
.Lreturn:
	ret
	.cfi_endproc
	.size dbi_handler_thunks, . - dbi_handler_thunks

	.balign CLONE_STUB_SIZE
FUNCTION dbi_clone_stubs
	.set number, 0
	.rept CLONE_STUB_COUNT
	syscall
	mov dbi_clone_returns+8*number(%rip), %r11
	mov %rax, %rcx
	jrcxz 1f
	LOAD_ENGINE %rcx
	mov %r11, ENGINE_TARGET(%rcx)
	jmp *ENGINE_AFTER_CLONE(%rcx)
1:
	.if number < FIRST_FOLLOWING_STUB
	jmp *%r11
	.else
	jmp follow_new_thread
	.endif
	.balign CLONE_STUB_SIZE
	.set number, number + 1
	.endr
	.size dbi_clone_stubs, . - dbi_clone_stubs

/* The thread has run nothing yet, and libc has all its signals blocked. R11 has its first pc. */
FUNCTION follow_new_thread
	.irp register, rdx, rsi, rdi, r8, r9, r10, rbp
	push %\register
	.endr
	mov %rsp, %rbp
	and $-16, %rsp
	mov %r11, %rdi
	call thread_started
	mov %rax, %r11
	mov %rbp, %rsp
	.irp register, rbp, r10, r9, r8, rdi, rsi, rdx
	pop %\register
	.endr
	xor %eax, %eax
	jmp *%r11
	.size follow_new_thread, . - follow_new_thread

	.section .note.GNU-stack, "", @progbits
