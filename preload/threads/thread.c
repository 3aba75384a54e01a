#include "preload/threads/thread.h"

THREAD_LOCAL struct thread *current_thread;
