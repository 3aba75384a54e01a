/* A malloc that fails when fail_nth says so. A copy of the runtime is linked with it. That puts it
 * ahead of libc in the sender, which is that copy run as a program, and behind libc in a program
 * that the copy is preloaded into. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "preload/base/kernel.h"
#include "test/e2e/programs/failures.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): libc's own names for them. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

/* The loader names the main program by its first argument. */
static bool is_in_sender(const void *caller)
{
    Dl_info object;

    return dladdr(caller, &object) && strcmp(object.dli_fname, program_invocation_name) == 0;
}

static bool fails(const void *caller)
{
    if (KERNEL_CALL(ASK_ABOUT_ALLOCATION, is_in_sender(caller)) != -ENOMEM)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(ptr, size);
}
