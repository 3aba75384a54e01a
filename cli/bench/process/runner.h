/* carm's end of the conversation with the compiled program; cli/bench/runner/main.c is the other.
 * Functions that return int return 0, or -errno after logging; an interrupt is a silent -EINTR. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "cli/bench/machine/topology.h"

/* Stands for the compiled program in --sim-cmd. */
#define BINARY_PLACEHOLDER "{binary}"

struct runner {
    pid_t pid; /* 0 while none runs */
    FILE *requests, *answers;
    bool is_simulated;
};

struct timing_request {
    size_t function;
    uint64_t ones, blocks, passes, warm_ups, trials, back[STREAM_COUNT], clock_blocks;
    /* Before the warm-ups, so much of the first stream is read quickly, in steps of so many bytes.
     */
    uint64_t preload_bytes, preload_step;
};

/* The fastest trial of the function and of the clock's, and the most time that a thread was kept
 * off its CPU during all trials. */
struct timing_answer {
    uint64_t trial_ns, clock_ns, lost_ns;
};

enum page_choice { PAGES_AS_MALLOC, PAGES_HUGE };

/* `simulator` is a --sim-cmd template, or NULL. */
int runner_start(struct runner *runner, const char *binary, const char *simulator);
void runner_stop(struct runner *runner);

int runner_set_sve_length(struct runner *runner, uint32_t bytes);

/* Calls a function once, to see whether the CPU has its instructions. */
int runner_try(struct runner *runner, size_t function, bool *runs, uint64_t *returned);

/* Makes the first `threads` CPUs the team that runner_time uses, with `bytes` of data each. */
int runner_form_team(struct runner *runner, const struct cpu *cpus, uint32_t threads,
                     uint64_t bytes, uint64_t gap_bytes, enum page_choice pages);

int runner_time(struct runner *runner, const struct timing_request *request,
                struct timing_answer *times);
