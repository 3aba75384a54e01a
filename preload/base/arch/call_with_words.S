/* arch_call_with_words, which arch.h describes. */
	.section .note.GNU-stack, "", %progbits

#if defined(__x86_64__) || defined(__aarch64__)
	.text
	.globl arch_call_with_words
	.hidden arch_call_with_words
	.type arch_call_with_words, %function
	.balign 16
arch_call_with_words:
	.cfi_startproc
#if defined(__x86_64__)
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov %rdi, %r11
	mov %rsi, %r10
	cmp $6, %rdx
	jbe 2f
	/* An odd number of words would leave the stack misaligned. */
	test $1, %dl
	jz 1f
	push %rax
1:	push -8(%r10, %rdx, 8)
	dec %rdx
	cmp $6, %rdx
	ja 1b
2:	mov (%r10), %rdi
	mov 8(%r10), %rsi
	mov 16(%r10), %rdx
	mov 24(%r10), %rcx
	mov 32(%r10), %r8
	mov 40(%r10), %r9
	xor %eax, %eax
	call *%r11
	leave
	.cfi_def_cfa %rsp, 8
	ret
#else
	stp x29, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset 29, -16
	.cfi_offset 30, -8
	mov x29, sp
	.cfi_def_cfa_register 29
	mov x16, x0
	mov x9, x1
	subs x10, x2, 8
	b.ls 2f
	add x11, x10, 1
	and x11, x11, -2
	sub sp, sp, x11, lsl 3
	add x12, x9, 64
1:	subs x10, x10, 1
	ldr x11, [x12, x10, lsl 3]
	str x11, [sp, x10, lsl 3]
	b.ne 1b
2:	ldp x0, x1, [x9]
	ldp x2, x3, [x9, 16]
	ldp x4, x5, [x9, 32]
	ldp x6, x7, [x9, 48]
	blr x16
	mov sp, x29
	ldp x29, x30, [sp], 16
	.cfi_def_cfa sp, 0
	ret
#endif
	.cfi_endproc
	.size arch_call_with_words, . - arch_call_with_words
#endif
