/* The way from the dispatcher's stub into C. entry.h describes it. */
#include "preload/engine/x86_64/macros.inc"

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
