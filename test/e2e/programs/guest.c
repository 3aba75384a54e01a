/* What a program can find out about its own process, and what it needs of it. It has no regions. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static volatile sig_atomic_t child_signals;

static void count_child_signal(int signal_number)
{
    (void)signal_number;
    child_signals++;
}

static int entries_in(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;

    CHECK(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static bool has_mapping_of(const char *name)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    bool is_found = false;

    CHECK(maps);
    while (fgets(line, sizeof(line), maps))
        is_found |= strstr(line, name) != NULL;
    fclose(maps);
    return is_found;
}

/* It lasts long enough for the sender to have reported. */
SCENARIO(look_around)
{
    signal(SIGCHLD, count_child_signal);
    work(1000);
    sleep_ms(300);
    printf("threads %d\n", entries_in("/proc/self/task"));
    printf("descriptors %d\n", entries_in("/proc/self/fd"));
    printf("single-threaded %d\n", __libc_single_threaded);
    printf("no children %d\n", waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    printf("child signals %d\n", child_signals);
    printf("libzmq %d, libstdc++ %d\n", has_mapping_of("libzmq"), has_mapping_of("libstdc++"));
    /* The kernel refuses this to a process that has threads. */
    printf("unshares its memory %d\n", unshare(CLONE_VM) == 0 || errno != EINVAL);
}

/* An allocator that is right for one thread and no signals, and notes who calls it. */
static _Alignas(16) char arena[64 << 20];
static size_t arena_used;
static volatile long allocations;

void *malloc(size_t size)
{
    char *block = arena + arena_used + 16;

    arena_used += (size + 31) / 16 * 16;
    CHECK(arena_used < sizeof(arena));
    memcpy(block - 16, &size, sizeof(size));
    allocations++;
    return block;
}

void *calloc(size_t nmemb, size_t size)
{
    return malloc(nmemb * size);
}

void *realloc(void *ptr, size_t size)
{
    void *block = malloc(size);
    size_t old_size = 0;

    if (ptr) {
        memcpy(&old_size, (char *)ptr - 16, sizeof(old_size));
        memcpy(block, ptr, old_size < size ? old_size : size);
    }
    return block;
}

void free(void *ptr)
{
    (void)ptr;
}

/* Long enough for samples and checkpoints. */
SCENARIO(own_allocator)
{
    long before = allocations;

    work(400000000);
    sleep_ms(300);
    CHECK(allocations == before);
}

static void *work_a_little(void *unused)
{
    work(1000);
    return unused;
}

static long locked_kb(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kb = -1;

    CHECK(status);
    while (fgets(line, sizeof(line), status)) {
        if (strncmp(line, "VmLck:", strlen("VmLck:")) == 0)
            kb = strtol(line + strlen("VmLck:"), NULL, 10);
    }
    fclose(status);
    return kb;
}

SCENARIO(lock_memory)
{
    pthread_t thread;

    if (mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) != 0)
        exit(77);
    CHECK(pthread_create(&thread, NULL, work_a_little, NULL) == 0);
    pthread_join(thread, NULL);
    printf("%ld\n", locked_kb());
}

static pthread_barrier_t all_started, files_opened;

static void *wait_for_main(void *unused)
{
    pthread_barrier_wait(&all_started);
    pthread_barrier_wait(&files_opened);
    return unused;
}

/* Prints the first descriptor that it gets while `number` threads live, and how many it gets. */
SCENARIO(open_files)
{
    pthread_t threads[256];
    int count = 1;

    pthread_barrier_init(&all_started, NULL, number + 1);
    pthread_barrier_init(&files_opened, NULL, number + 1);
    for (long i = 0; i < number; i++)
        CHECK(pthread_create(&threads[i], NULL, wait_for_main, NULL) == 0);
    pthread_barrier_wait(&all_started);
    int first = open("/dev/null", O_RDONLY);
    while (open("/dev/null", O_RDONLY) >= 0)
        count++;
    pthread_barrier_wait(&files_opened);
    for (long i = 0; i < number; i++)
        pthread_join(threads[i], NULL);
    printf("%d %d\n", first, count);
}

SCENARIO(with_breakpoint)
{
    work_a_little(NULL);
    puts("went on");
}
