/* The system calls that create a thread or process. entry.h describes them. */
#include "preload/engine/x86_64/macros.inc"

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
	jmp follow_child
	.endif
	.balign CLONE_STUB_SIZE
	.set number, number + 1
	.endr
	.size dbi_clone_stubs, . - dbi_clone_stubs

#define RED_ZONE 128
#define XSAVE_HEADER 512

/* The child has run nothing yet, and R11 has its first pc. A forked one goes on in the middle of a
 * function, so it keeps all that a system call would. */
FUNCTION follow_child
	lea -RED_ZONE(%rsp), %rsp
	pushfq
	.irp register, rdx, rsi, rdi, r8, r9, r10, rbp
	push %\register
	.endr
	CLEAR_FLAGS
	mov %rsp, %rbp
	sub $XSAVE_AREA_SIZE, %rsp
	and $-64, %rsp
	.irp word, 0, 1, 2, 3, 4, 5, 6, 7
	movq $0, XSAVE_HEADER + 8 * \word(%rsp)
	.endr
	mov dbi_xsave_mask(%rip), %eax
	mov dbi_xsave_mask+4(%rip), %edx
	xsave64 (%rsp)
	mov %r11, %rdi
	call child_started
	mov %rax, %r11
	mov dbi_xsave_mask(%rip), %eax
	mov dbi_xsave_mask+4(%rip), %edx
	xrstor64 (%rsp)
	mov %rbp, %rsp
	.irp register, rbp, r10, r9, r8, rdi, rsi, rdx
	pop %\register
	.endr
	popfq
	lea RED_ZONE(%rsp), %rsp
	mov $0, %eax
	jmp *%r11
	.size follow_child, . - follow_child
