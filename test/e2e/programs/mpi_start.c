/* A region that is nearly all MPI_Init. MPI_Finalize calls it back for half of its work. */
#include <mpi.h>
#include <stddef.h>

#include "include/carm.h"

static void add_up(void)
{
    volatile double sum = 0;

    for (int i = 0; i < 500000; i++)
        sum = sum + 1;
}

static int on_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    add_up();
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int key;

    CARM_REGION_BEGIN("main");
    MPI_Init(&argc, &argv);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    add_up();
    MPI_Finalize();
    CARM_REGION_END("main");
    return 0;
}
