/* The ways into and out of a signal handler. entry.h describes them. */
#include "preload/engine/x86_64/macros.inc"

#define SYS_RT_SIGRETURN 15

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
	jne .Lis_counting
.Lrun_natively:
	xor %eax, %eax
	jmp *%r11
.Lis_counting:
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
	call *dbi_signal_entry(%rip)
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

	.bss
	.balign 8
	.globl dbi_signal_entry, dbi_handlers
	.hidden dbi_signal_entry, dbi_handlers
dbi_signal_entry:
	.skip 8
dbi_handlers:
	.skip 8 * HANDLER_THUNK_COUNT
