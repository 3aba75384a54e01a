/* What the assembly files share. */
#include "preload/engine/x86_64/layout.h"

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

	.section .note.GNU-stack, "", @progbits
	.text
