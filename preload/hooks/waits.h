/* The calls with which threads wait for work and wake each other. */
#pragma once

/* For the hook of syscall: makes a futex call through `next`, which is libc's. */
long futex_call(long (*next)(long, ...), const long arguments[6], const void *caller);
