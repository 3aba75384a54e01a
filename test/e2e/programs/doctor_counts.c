/* A preload that tells the stand-in PMU of the kernel that `carm doctor --run-kernel NAME --steps
 * N` runs. It takes the kernel's shape from its name. */
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fake_cpu.h"

static uint64_t steps;

/* To see the region begin, it must come before carm's runtime, which puts itself first. */
__attribute__((constructor)) static void start_again_in_front(int argc, char **argv)
{
    const char *preloads = getenv("LD_PRELOAD");
    char list[4096];
    Dl_info self;

    if (argc != 6 || strcmp(argv[2], "--run-kernel") != 0 || !preloads || !dladdr(&steps, &self))
        return;
    steps = strtoull(argv[5], NULL, 10);
    if (!strstr(preloads, "libcarm_preload") ||
        strncmp(preloads, self.dli_fname, strlen(self.dli_fname)) == 0)
        return;
    snprintf(list, sizeof(list), "%s:%s", self.dli_fname, preloads);
    setenv("LD_PRELOAD", list, 1);
    syscall(SYS_execve, argv[0], argv, environ);
}

void carm_region_begin(const char *name)
{
    void (*begin)(const char *) = dlsym(RTLD_NEXT, "carm_region_begin");
    unsigned bits = strstr(name, "f32") ? 32 : 64, operand_bits = bits;

    if (strstr(name, "SSE"))
        operand_bits = 128;
    if (strstr(name, "AVX"))
        operand_bits = strstr(name, "512") ? 512 : 256;
    if (begin)
        begin(name);
    count_steps(bits, operand_bits / bits, steps);
    if (strstr(name, "prefetch"))
        count_prefetches(steps);
}
