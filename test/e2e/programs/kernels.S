/* Kernels whose counts can be read off their text; counts.bats works them out. Each is one region,
 * whose body runs 100,000 times, which makes its code hot. RBX counts down, RBP is at 4 KB of zeros
 * and R12 at 4 KB more. */
.set PASSES, 100000

.macro KERNEL name
	.pushsection .rodata
.Lname_\name: .asciz "\name"
	.popsection
	.pushsection scenarios, "aw"
	.balign 16
	.quad .Lname_\name, \name
	.popsection
\name:
	push %rbx
	push %rbp
	push %r12
	lea source(%rip), %rbp
	lea destination(%rip), %r12
	mov $PASSES, %ebx
	lea .Lname_\name(%rip), %rdi
	call PAPI_hl_region_begin@PLT
.Lloop_\name:
.endm

.macro END name
	dec %rbx
	jnz .Lloop_\name
	lea .Lname_\name(%rip), %rdi
	call PAPI_hl_region_end@PLT
	pop %r12
	pop %rbp
	pop %rbx
	ret
.endm

/* Stops the program unless the flags say equal. */
.macro EXPECT_EQUAL
	je 9f
	ud2
9:
.endm

	.bss
	.balign 64
source: .zero 4096
destination: .zero 4096
	.text

KERNEL empty
END empty

KERNEL sse
	movsd (%rbp), %xmm0
	addsd 8(%rbp), %xmm0
	mulss %xmm1, %xmm1
	sqrtpd %xmm0, %xmm2
	maxps source(%rip), %xmm3
	cvtsi2sd %rbx, %xmm4
	ucomisd %xmm0, %xmm4
	andpd %xmm2, %xmm2
	movapd %xmm2, (%r12)
END sse

KERNEL avx2
	vmovupd (%rbp), %ymm0
	vfmadd231pd 32(%rbp), %ymm0, %ymm1
	vfnmsub213ss %xmm2, %xmm2, %xmm2
	vaddps %ymm3, %ymm3, %ymm3
	vbroadcastsd (%rbp), %ymm4
	vpxor %xmm5, %xmm5, %xmm5
	vpcmpeqd %ymm6, %ymm6, %ymm6
	vgatherdpd %ymm6, (%rbp,%xmm5,8), %ymm7
	vpaddd %ymm5, %ymm5, %ymm5
	vmovntpd %ymm1, (%r12)
END avx2

KERNEL avx512
	vmovupd (%rbp), %zmm16
	vfmadd231pd source(%rip){1to8}, %zmm16, %zmm1
	kxorw %k1, %k1, %k1
	vaddps %zmm2, %zmm2, %zmm2{%k1}
	vpxord %zmm5, %zmm5, %zmm5
	kxnorw %k2, %k2, %k2
	vscatterqpd %zmm1, (%r12,%zmm5,8){%k2}
	vmovupd %zmm1, (%r12)
END avx512

KERNEL x87
	fldl (%rbp)
	fmul %st(0), %st
	fadds (%rbp)
	fchs
	fstpt (%r12)
END x87

KERNEL no_traffic
	lea 8(%rbp), %rax
	prefetcht0 (%rbp)
	nopw 0(%rbp,%rax,1)
	clflush (%r12)
	imul %rax, %rax
END no_traffic

callee:
	push %rbp
	pop %rbp
	ret
callee_with_argument:
	ret $8

KERNEL stack
	call callee
	lea callee(%rip), %r11
	call *%r11
	mov %r11, 8(%r12)
	mov $1, %r9d
	call *(%r12,%r9,8)
	push $0
	call callee_with_argument
	addq $1, (%r12)
END stack

KERNEL strings
	mov %rbp, %rsi
	mov %r12, %rdi
	mov $10, %ecx
	rep movsq
	rep stosb /* RCX is 0 */
	mov %rbp, %rdi
	mov $100, %ecx
	xor %eax, %eax
	repne scasb /* stops at the first byte */
	cmp $99, %rcx
	EXPECT_EQUAL
END strings

/* Every other iteration adds, every fourth also loads, and `loop` multiplies three times. */
KERNEL branches
	test $1, %bl
	jnz 1f
	addsd %xmm0, %xmm0
	test $2, %bl
	jnz 1f
	mov (%rbp), %eax
1:	mov $3, %ecx
2:	mulsd %xmm1, %xmm1
	loop 2b
	jrcxz 3f
	ud2
3:
END branches

/* An inner loop that becomes hot. It adds in every eighth pass. In every other run of the loop it also
 * multiplies, out of line. */
KERNEL hot_loop
	mov $64, %ecx
1:	test $7, %cl
	jnz 2f
	addsd (%rbp), %xmm0
2:	test $1, %bl
	jz 4f
3:	mov %ecx, (%r12)
	dec %ecx
	jnz 1b
	jmp 5f
4:	mulss %xmm1, %xmm1
	jmp 3b
5:
END hot_loop

/* Both ways from each branch get hot. The first is taken with the flags live, and with RCX borrowed
 * for the check of a jump's target; the second leads to a system call. */
KERNEL side_traces
	mov $32, %r8d
1:	test %r8d, %r8d
	jz 7f
	mov %r8d, %ecx
	lea 2f(%rip), %rax
	jmp *%rax
2:	addsd %xmm1, %xmm0
	test $1, %r8b
	jnz 3f
	EXPECT_EQUAL
	mulss %xmm1, %xmm1
	jmp 4f
3:	jz 6f
	mov (%rbp), %al
4:	cmp %ecx, %r8d
	EXPECT_EQUAL
	mov $110, %eax /* getppid */
	test $31, %r8b
	jnz 5f
	syscall
5:	dec %r8d
	jmp 1b
6:	ud2
7:
END side_traces

returns_flags:
	mov (%rbp), %al
	cmp %rbx, %rbx
	ret

/* The flags and the 128 bytes below the stack pointer survive each kind of exit. */
KERNEL live_state
	mov %rbx, -64(%rsp)
	cmp %rbx, %rbx
	jmp 1f
1:	EXPECT_EQUAL
	mov (%rbp), %al
	lea 2f(%rip), %rax
	jmp *%rax
2:	EXPECT_EQUAL
	mov (%rbp), %al
	mov $0, %ecx
	jmp 3f
3:	shl %cl, %rdx /* by 0, which keeps the flags */
	EXPECT_EQUAL
	call returns_flags
	EXPECT_EQUAL
	cmp -64(%rsp), %rbx
	EXPECT_EQUAL
END live_state

/* These three return to RAX, with the flags of a result of 0. */
redirects_before_epilogue:
	push %rbx
	sub $16, %rsp
	mov %rax, 24(%rsp)
	add $16, %rsp
	xor %ebx, %ebx
	pop %rbx
	ret
redirects_after_flags:
	xor %ecx, %ecx
	mov %rax, (%rsp)
	ret
redirects_by_moving_stack:
	push %rax
	push %rbx
	xor %ecx, %ecx
	lea 8(%rsp), %rsp
	ret $8

/* One return in sixteen goes elsewhere and multiplies, well after the trace has expected the other
 * place. */
.macro CALL_REDIRECTED function
	lea 1f(%rip), %rax
	lea 2f(%rip), %rdx
	test $15, %bl
	cmovz %rdx, %rax
	call \function
1:	EXPECT_EQUAL
	jmp 3f
2:	EXPECT_EQUAL
	mulsd %xmm1, %xmm1
3:
.endm

KERNEL changed_returns
	CALL_REDIRECTED redirects_before_epilogue
	CALL_REDIRECTED redirects_after_flags
	CALL_REDIRECTED redirects_by_moving_stack
END changed_returns

/* The engine borrows both registers for such branches. The jumps alternate between two cases. */
.macro DISPATCH register
	lea 1f(%rip), \register
	lea 2f(%rip), %rdx
	test $1, %bl
	cmovz %rdx, \register
	mov \register, %rdx
	jmp *\register
1:	addsd %xmm0, %xmm0
2:	cmp \register, %rdx
	EXPECT_EQUAL
.endm

KERNEL dispatches
	DISPATCH %rcx
	DISPATCH %r11
	mov %rbx, %r11
	DISPATCH %r9
	cmp %rbx, %r11
	EXPECT_EQUAL
END dispatches

	.section .data.rel.ro, "aw"
	.balign 8
patched_slot: .quad 0
slot_of_flag_reader: .quad reads_flags
	.data
	.balign 8
own_pointer: .quad 0
	.text

overwrites_flags:
	xor %eax, %eax
	ret
overwrites_flags_and_adds:
	xor %eax, %eax
	addsd %xmm0, %xmm0
	ret
reads_flags:
	jo 1f
	ud2
1:	mulss %xmm1, %xmm1
	ret

/* No comparison of two addresses sets this flag. */
.macro SET_OVERFLOW
	mov $0x7f, %dl
	inc %dl
.endm

/* Once the code is hot, one call in eight goes to the rare function. Each slot has its own turn
 * for that, so that the call comes from the usual trace. */
.macro CALL_THROUGH slot, rare, turn
	lea overwrites_flags(%rip), %rax
	lea \rare(%rip), %rdx
	cmp $PASSES / 2, %rbx
	cmova %rax, %rdx
	lea \turn(%rbx), %ecx
	test $7, %cl
	cmovz %rdx, %rax
	mov %rax, \slot(%rip)
	SET_OVERFLOW
	call *\slot(%rip)
.endm

/* The first pass makes the loader's slot writable, as a library does that wraps calls. */
KERNEL slots
	cmp $PASSES, %rbx
	jne 2f
	lea patched_slot(%rip), %rdi
	and $-4096, %rdi
	mov $1, %esi
	mov $3, %edx /* PROT_READ | PROT_WRITE */
	mov $10, %eax /* mprotect */
	syscall
2:	CALL_THROUGH patched_slot, overwrites_flags_and_adds, 0
	CALL_THROUGH own_pointer, reads_flags, 1
	SET_OVERFLOW
	call *slot_of_flag_reader(%rip)
END slots

/* Alignment checking stays on through translation and the timer's signals, and then is switched off. */
KERNEL alignment_check
	pushfq
	orl $0x40000, (%rsp)
	popfq
	jmp 1f
1:	addsd %xmm0, %xmm0
	mov $2000, %ecx
3:	dec %ecx
	jnz 3b
	pushfq
	btrl $18, (%rsp)
	jc 2f
	ud2
2:	popfq
END alignment_check

	.section .note.GNU-stack, "", @progbits
