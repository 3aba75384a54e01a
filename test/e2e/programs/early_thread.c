/* A library whose constructor, which runs before the runtime's, calls functions that it hooks. */
#include <pthread.h>
#include <signal.h>
#include <stddef.h>

static void *do_nothing(void *argument)
{
    return argument;
}

__attribute__((constructor)) static void start_thread(void)
{
    pthread_t thread;

    signal(SIGUSR1, SIG_IGN);
    if (pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
}
