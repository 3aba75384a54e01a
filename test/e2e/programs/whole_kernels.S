/* Functions whose counts can be read off their text; whole.bats works them out. Each takes a number
 * of rounds, and its `ret` loads 8 bytes. */
.macro FUNCTION name
	.globl \name
	.type \name, @function
	.balign 16
\name:
.endm

	.bss
	.balign 64
data:	.zero 64
	.text

/* A round: 1 FLOP in f64, 8 bytes loaded. */
FUNCTION scalar_adds
	.cfi_startproc
	xorpd %xmm0, %xmm0
1:	addsd data(%rip), %xmm0
	dec %rdi
	jnz 1b
	ret
	.cfi_endproc
	.size scalar_adds, . - scalar_adds

/* A round: 4 FLOPs in f32, 16 bytes stored. It has no unwind table, and nor has the next. */
FUNCTION packed_multiplies
	xorps %xmm0, %xmm0
1:	mulps %xmm0, %xmm0
	movaps %xmm0, data(%rip)
	dec %rdi
	jnz 1b
	ret
	.size packed_multiplies, . - packed_multiplies

/* A round: 20 divisions in the outer loop, half of them in a block behind the function's end, and
 * 100 additions in the inner one, which is entered at its test. */
FUNCTION nested_loops
	mov $1, %eax
	cvtsi2sd %eax, %xmm0
	movsd %xmm0, %xmm1
	xorpd %xmm2, %xmm2
1:	.rept 10
	divsd %xmm1, %xmm0
	.endr
	jmp 5f
2:	mov $100, %ecx
	jmp 4f
	.balign 16
3:	addsd %xmm0, %xmm2
	dec %ecx
4:	test %ecx, %ecx
	jnz 3b
	dec %rdi
	jnz 1b
	ret
5:	.rept 10
	divsd %xmm1, %xmm0
	.endr
	jmp 2b
	.size nested_loops, . - nested_loops

/* A call: 10 FLOPs. */
FUNCTION callee
	.cfi_startproc
	.rept 10
	mulsd %xmm1, %xmm0
	.endr
	ret
	.cfi_endproc
	.size callee, . - callee

/* A round: 10 FLOPs, and a direct and an indirect call, which store 8 bytes each. */
FUNCTION caller
	.cfi_startproc
	xorpd %xmm0, %xmm0
	xorpd %xmm1, %xmm1
	lea callee(%rip), %rsi
1:	call callee
	.rept 10
	addsd %xmm1, %xmm0
	.endr
	call *%rsi
	dec %rdi
	jnz 1b
	ret
	.cfi_endproc
	.size caller, . - caller

	.section .note.GNU-stack, "", @progbits
