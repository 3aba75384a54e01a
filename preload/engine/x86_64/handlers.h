/* Stands a thunk in for each of the program's signal handlers, and changes nothing else of its
 * signal actions. A thunk belongs to one handler for good, so a program that gets hold of one can
 * install or call it later with the right effect. */
#pragma once

/* From then on, handlers are wrapped. */
void handlers_start(void);

/* Wraps every handler that the kernel has and that is not wrapped yet. */
void handlers_wrap_all(void);

/* Makes the program's rt_sigaction call, with signals blocked. Returns its result. */
long handlers_change_action(const long arguments[6]);

/* After an rt_sigaction call that succeeded behind the engine's back. */
void handlers_action_was_changed(const long arguments[6]);
