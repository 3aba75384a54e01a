/* The names and source lines in an ELF file, or in its separate debug file. A bad file can crash or
 * hang these functions, so only the child process of lookup.h calls them. */
#pragma once

#include <stdint.h>

struct elf_file;

/* Returns 0; -ESTALE if it cannot be read, or is no longer the file that had `build_id`; or
 * -ENOMEM. After a failure `opened` is NULL, which is fine to close. */
int elf_file_open(const char *path, uint64_t build_id, struct elf_file **opened);
void elf_file_close(struct elf_file *file);

/* 0; or -EBADMSG or -ENOMEM if damaged debug information or a lack of memory has cost an answer. */
int elf_file_error(const struct elf_file *file);

/* Addresses are the file's own. The caller frees each string, which is NULL if it is not known. */

/* Demangled. A part or a specialised copy that the compiler made has the name of the original. */
char *elf_file_function(struct elf_file *file, uint32_t address);

/* As file:line: where the function that holds the address is declared, and the address's line. For
 * code that was inlined from a system header, that is the line of the call. */
char *elf_file_function_source(struct elf_file *file, uint32_t address);
char *elf_file_line(struct elf_file *file, uint32_t address);

/* The same for the branch of a loop. A framework's loop has the line of the user's code in it. */
char *elf_file_loop_line(struct elf_file *file, uint32_t address);

/* The innermost function that was inlined at the address. */
char *elf_file_inlined(struct elf_file *file, uint32_t address);

/* As file:line: the innermost inlined call that holds the address, outside system headers. */
char *elf_file_call_line(struct elf_file *file, uint32_t address);
