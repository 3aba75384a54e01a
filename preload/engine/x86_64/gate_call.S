/* The way into the runtime, and back into the code cache. gate.h describes it. */
#include "preload/engine/x86_64/macros.inc"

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
