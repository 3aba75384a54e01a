/* What identifies a machine, read as carm-roofline reads it so that both tools use one folder. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MEMORY_LEVEL_MAX = 6 };

struct memory_level {
    char name[8]; /* L1, L2, ..., DRAM */
    uint64_t size_bytes;
    uint32_t instances;
    uint32_t sharing_threads; /* of one instance; 0 for DRAM */
};

struct machine {
    char arch[32];
    char vendor[64];
    char model_name[128];
    uint32_t cpu_family, cpu_model; /* on Arm, the implementer and the part; not sent on the wire */
    struct memory_level levels[MEMORY_LEVEL_MAX];
    size_t level_count;
};

/* Reads /proc and /sys below `root` ("" for this machine). What cannot be read is left out. */
void machine_detect(const char *root, struct machine *machine);

/* As machine_detect, but leaves out the memory levels, which take longer. */
void machine_detect_cpu(const char *root, struct machine *machine);
