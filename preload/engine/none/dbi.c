/* Stands in for the counting engine on a CPU that has none. */
#include "preload/engine/dbi.h"

#include <errno.h>

#include "preload/code/modules.h"

const bool dbi_is_supported = false;

int dbi_start(UNUSED const struct engine_request *request, UNUSED struct event_set *events,
              const char **obstacle)
{
    *obstacle = "the counting engine needs an x86-64 CPU; --backend clock gives times";
    return -ENOSYS;
}

void dbi_install_code_reader(void)
{
}

const struct thread_counting dbi_counting = { .thread_open = NULL };

void dbi_enter_runtime(void)
{
}

void *dbi_leave_runtime(UNUSED void *caller)
{
    return NULL;
}

bool dbi_has_windows(void)
{
    return false;
}

void dbi_consider_window(UNUSED ucontext_t *context)
{
}

void dbi_close_window(void)
{
}

bool dbi_is_busy(void)
{
    return false;
}

void dbi_note_timer(UNUSED uintptr_t pc)
{
}

bool dbi_can_rejoin(UNUSED const ucontext_t *context)
{
    return true;
}

bool dbi_find_programs_frame(UNUSED struct frame_registers *registers)
{
    return true;
}

void dbi_rejoin(UNUSED ucontext_t *context)
{
}

sighandler_t dbi_wrap_handler(sighandler_t handler)
{
    return handler;
}

sighandler_t dbi_unwrap_handler(sighandler_t handler)
{
    return handler;
}

bool dbi_sees_system_calls(void)
{
    return false;
}

bool dbi_follows_new_threads(void)
{
    return false;
}

void dbi_code_may_have_changed(uintptr_t start, size_t size)
{
    modules_note_change(start, size);
}

void dbi_native_syscall_done(UNUSED long number, UNUSED const long arguments[6])
{
}

void dbi_disable(UNUSED const char *what)
{
}

void dbi_forget_parent(void)
{
}
