/* A job that a test can disturb at known moments. It uses no MPI call, so that cutting the network
 * stops nothing but carm. Its rank is the launcher's. */
#include <stdbool.h>
#include <unistd.h>

#include "scenario.h"

static long rank(void)
{
    const char *text = getenv("OMPI_COMM_WORLD_RANK") ?: getenv("PMI_RANK") ?: getenv("SLURM_PROCID");

    return text ? strtol(text, NULL, 10) : 0;
}

/* Makes the file NAME.RANK. */
static void announce(const char *name)
{
    char path[64];

    snprintf(path, sizeof(path), "%s.%ld", name, rank());
    FILE *file = fopen(path, "w");
    CHECK(file && fprintf(file, "%d\n", getpid()) > 0 && fclose(file) == 0);
}

static void await(const char *path)
{
    for (int i = 0; i < 3000 && access(path, F_OK) != 0 && access("stop", F_OK) != 0; i++)
        sleep_ms(20);
}

SCENARIO(brief)
{
    measure("a", 1000 * (rank() + 1));
    if (getenv("GREETING"))
        printf("%s\n", getenv("GREETING"));
}

/* "before" is followed by a second of rest and the file ready.RANK. After the file "go" comes
 * "during", then in "open" 7 FLOPs, a second and went.RANK; after the file "stop", "after". */
SCENARIO(in_steps)
{
    measure("before", 1000 * (rank() + 1));
    sleep_ms(1000);
    announce("ready");
    await("go");
    measure("during", 100 * (rank() + 1));
    begin("open");
    work(7);
    sleep_ms(number ?: 1000);
    announce("went");
    await("stop");
    end("open");
    measure("after", 10 * (rank() + 1));
}
