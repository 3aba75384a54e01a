/* Three threads, each with 50,000,000 additions in a region, and no other FLOPs. That is long
 * enough for the function to be sampled, and so to get a point. */
#include <carm.h>
#include <pthread.h>

static void *add(void *unused)
{
    volatile double sum = 0;

    CARM_REGION_BEGIN("add");
    for (long i = 0; i < 50000000; i++)
        sum = sum + 1;
    CARM_REGION_END("add");
    return unused;
}

int main(void)
{
    pthread_t threads[3];

    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, add, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}
