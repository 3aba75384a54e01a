/* Ends the process when its main thread has called pthread_exit and the program's last thread is
 * gone. libc would do that, but the sender's threads keep its count above zero. The sender cannot
 * do it either: exit flushes the program's streams, whose descriptors it does not have. */
#pragma once

/* On the main thread, at load and after a fork. */
void last_thread_watch_main(void);

/* After the sender has started, in case the main thread has already left. */
void last_thread_guard(void);
