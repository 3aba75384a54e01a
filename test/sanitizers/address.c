/* Linked into the sanitized runtime, where the linker's --wrap sends calls here. */
#include <stddef.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker and ASan name these. */
const char *__real_libraries_find_foreign_runtime(void);
void __real_memory_release(void *address, size_t size);
void __asan_unpoison_memory_region(const volatile void *address, size_t size);

/* The engine and the timers keep out of a process that holds a sanitizer, and would go untested.
 * This one intercepts nothing of the program's. */
const char *__wrap_libraries_find_foreign_runtime(void)
{
    const char *found = __real_libraries_find_foreign_runtime();

    return found && strstr(found, "sanitizer") ? NULL : found;
}

/* ASan does not see the runtime's munmap. The marks of frames that never returned, on the stack
 * that starts the sender, would stay for the next mapping there. Larger mappings are no such stack.
 */
void __wrap_memory_release(void *address, size_t size)
{
    if (size <= 1 << 20)
        __asan_unpoison_memory_region(address, size);
    __real_memory_release(address, size);
}

/* A function that does not return leaves its callers' marks behind. ASan clears them only on a
 * thread's own stack, and the engine has another. */
void __wrap___asan_handle_no_return(void)
{
    __asan_unpoison_memory_region(__builtin_frame_address(0), 8 << 10);
}
/* NOLINTEND(bugprone-reserved-identifier) */
