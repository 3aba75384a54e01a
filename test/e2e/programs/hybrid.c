/* MPI with OpenMP; built once for each MPI. */
#include <mpi.h>
#include <omp.h>

#include "scenario.h"

static int start_mpi(void)
{
    int provided, rank;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

/* With k = 2 * rank + thread, "first" has 2 calls of 1000 * (k + 1) FLOPs and 50 * (k + 1) ms, and
 * "second" one call of 10^k FLOPs and 100 ms. */
SCENARIO(two_by_two)
{
    int rank = start_mpi();

    MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel num_threads(2)
    {
        static const long powers[] = { 1, 10, 100, 1000 };
        long k = 2 * rank + omp_get_thread_num();

        begin("second");
        work(powers[k]);
        sleep_ms(100);
        end("second");
        for (int call = 0; call < 2; call++) {
            begin("first");
            work(1000 * (k + 1));
            sleep_ms(50 * (k + 1));
            end("first");
        }
    }
    MPI_Finalize();
}

static volatile double array[1 << 12];

/* Rank 1 is `number` ms late for the barrier. */
SCENARIO(barrier)
{
    int rank = start_mpi();

    MPI_Barrier(MPI_COMM_WORLD);
    begin("a");
    for (size_t i = 0; i < 100000; i++)
        (void)array[i % (1 << 12)];
    if (rank == 1)
        sleep_ms(number);
    MPI_Barrier(MPI_COMM_WORLD);
    end("a");
    MPI_Finalize();
}

SCENARIO(plain_init)
{
    int rank;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    measure("a", 1000L * (rank + 1));
    MPI_Finalize();
}
