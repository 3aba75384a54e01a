/* The note by which Go's linker marks an executable. */
__asm__(".pushsection .note.go.buildid, \"a\", %note\n"
        ".balign 4\n.long 4, 4, 4\n.asciz \"Go\\0\"\n.asciz \"id\\0\"\n.popsection");
