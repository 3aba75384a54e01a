/* A library, so that its data is out of the code cache's reach. far_operands returns 1 if every
 * RIP-relative form gives the right value, and does 3 FLOPs. */
	.data
	.balign 16
value:	.quad 21, 0
real:	.double 1.5
result:	.quad 0
onward:	.quad .Lonward

	.text
	.globl far_operands
	.type far_operands, @function
far_operands:
	mov $5, %esi
	mov $7, %edi
	add value(%rip), %rsi          /* the first register that the engine would borrow */
	.byte 0x49, 0x03, 0x3d         /* add value(%rip), %rdi, with a REX.B that RIP ignores */
	.long value - . - 4
	lea value(%rip), %r9
	lea value(%rip), %eax
	movl $3, result(%rip)          /* an immediate follows the displacement */
	movddup real(%rip), %xmm0
	addpd %xmm0, %xmm0
	addsd real(%rip), %xmm0
	movapd %xmm0, -24(%rsp)
	jmp *onward(%rip)
.Lonward:
	cvttsd2si %xmm0, %edx          /* 4 */
	add result(%rip), %edx         /* 7 */
	sub %r9d, %eax                 /* 0 */
	add %eax, %edx
	add %esi, %edx                 /* 33 */
	add %edi, %edx                 /* 61 */
	xor %eax, %eax
	cmp $61, %edx
	sete %al
	ret

	.section .note.GNU-stack, "", @progbits
