/* The constants that the assembly files share with C. engine.h checks the offsets. */
#pragma once

/* What a thread is doing, which decides what a signal must do. */
#define STATE_OUTSIDE 0 /* native code, outside any region */
#define STATE_INSIDE 1  /* the program's code, in a region */
#define STATE_RUNTIME 2 /* the runtime's code; signals are put off */

/* Offsets into struct engine. */
#define ENGINE_STATE 0
#define ENGINE_TARGET 8
#define ENGINE_AFTER_CLONE 16
#define ENGINE_XSAVE_AREA 4096

#define HANDLER_THUNK_COUNT 256
#define HANDLER_THUNK_SIZE 16

#define XSAVE_AREA_SIZE 4096

#define CLONE_STUB_COUNT 32
#define FIRST_FOLLOWING_STUB 16
#define CLONE_STUB_SIZE 64

#define SYSCALL_LENGTH 2
