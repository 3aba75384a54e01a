/* Learns the process's rank, and has MPI's start and end charged to waiting. Built without mpi.h,
 * so that one binary serves Open MPI and the MPICH family. Their Fortran bindings enter through the
 * PMPI_ names only. */
#include "common/base/library.h"
#include "preload/base/guest.h"
#include "preload/hooks/hooks.h"
#include "preload/process/process.h"
#include "preload/regions/regions.h"

enum { MPI_SUCCESS = 0, MPI_FAILURE = 1, MPICH_COMM_WORLD = 0x44000000 };

/* The default scope comes first, as it holds the executable's copy of a variable. */
static void *find(const void *caller, const char *name)
{
    void *found = library_symbol(RTLD_DEFAULT, name);

    return found ? found : library_symbol_near(caller, name);
}

/* Nothing in MPI counts, and its start runs a lot of code once and rewrites some of libc's. */
static THREAD_LOCAL unsigned init_depth;

static void begin_init(void)
{
    if (init_depth++ == 0)
        regions_set_waiting(WAITING_NATIVELY);
}

/* With an MPI of another ABI, the rank stays the one from the launcher's variables. */
static int end_init(int status, const void *caller)
{
    int (*comm_rank)(uintptr_t, int *) = find(caller, "PMPI_Comm_rank");
    uintptr_t world = (uintptr_t)find(caller, "ompi_mpi_comm_world");
    int rank;

    if (!world && find(caller, "MPIR_Dup_fn"))
        world = MPICH_COMM_WORLD;
    if (status == MPI_SUCCESS && comm_rank && world && comm_rank(world, &rank) == MPI_SUCCESS)
        process_set_rank(rank);
    if (--init_depth == 0)
        regions_set_waiting(NOT_WAITING);
    return status;
}

static int init(const char *name, const void *caller, int *argc, char ***argv)
{
    int (*next)(int *, char ***) = find_hidden(caller, name);

    begin_init();
    return end_init(next ? next(argc, argv) : MPI_FAILURE, caller);
}

static int init_thread(const char *name, const void *caller, int *argc, char ***argv, int required,
                       int *provided)
{
    int (*next)(int *, char ***, int, int *) = find_hidden(caller, name);

    begin_init();
    return end_init(next ? next(argc, argv, required, provided) : MPI_FAILURE, caller);
}

HOOK int MPI_Init(int *argc, char ***argv)
{
    return init(__func__, __builtin_return_address(0), argc, argv);
}

HOOK int PMPI_Init(int *argc, char ***argv)
{
    return init(__func__, __builtin_return_address(0), argc, argv);
}

HOOK int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return init_thread(__func__, __builtin_return_address(0), argc, argv, required, provided);
}

HOOK int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return init_thread(__func__, __builtin_return_address(0), argc, argv, required, provided);
}

/* It mostly sleeps. It may call the program back, so counting goes on. */
static int finalize(const char *name, const void *caller)
{
    static THREAD_LOCAL unsigned depth;
    int (*next)(void) = find_hidden(caller, name);

    if (depth++ == 0)
        regions_set_waiting(WAITING_AND_COUNTED);
    int status = next ? next() : MPI_FAILURE;
    if (--depth == 0)
        regions_set_waiting(NOT_WAITING);
    return status;
}

HOOK int MPI_Finalize(void)
{
    return finalize(__func__, __builtin_return_address(0));
}

HOOK int PMPI_Finalize(void)
{
    return finalize(__func__, __builtin_return_address(0));
}
