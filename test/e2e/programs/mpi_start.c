/* A region that is nearly all MPI_Init. */
#include <mpi.h>

#include "include/carm.h"

int main(int argc, char **argv)
{
    volatile double sum = 0;

    CARM_REGION_BEGIN("main");
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 1000000; i++)
        sum = sum + 1;
    MPI_Finalize();
    CARM_REGION_END("main");
    return 0;
}
