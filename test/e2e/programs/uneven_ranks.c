/* Rank 1 does three times the FLOPs of rank 0, which waits for it in MPI_Allreduce. */
#include <mpi.h>

#include "scenario.h"

__attribute__((noinline)) static void compute(long flops)
{
    work(flops);
}

SCENARIO(uneven)
{
    int rank, sum;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 5; step++) {
        compute(rank ? 90000000 : 30000000);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
