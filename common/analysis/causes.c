#include "common/analysis/causes.h"

const struct cause_texts cause_texts[] = {
    [CAUSE_L1] = { "l1", "L1 bandwidth",
                   "Keep values in registers: unroll and jam outer loops, fuse loops that read the "
                   "same data, and mark pointers restrict." },
    [CAUSE_L2] = { "l2", "L2 bandwidth",
                   "Block the loops so that the data they reuse fits in L1, and fuse loops over "
                   "the same arrays." },
    [CAUSE_L3] = { "l3", "L3 bandwidth",
                   "Block the loops so that the data they reuse fits in L2, fuse loops over the "
                   "same arrays, or use smaller types." },
    [CAUSE_L4] = { "l4", "L4 bandwidth",
                   "Block the loops so that the data they reuse fits in L3, or use smaller "
                   "types." },
    [CAUSE_DRAM] = { "dram", "DRAM bandwidth",
                     "Move fewer bytes: fuse passes over the same arrays, block for the caches, "
                     "or use smaller types. Faster arithmetic will not help." },
    [CAUSE_OUTER_MEMORY] = { "l3plus", "L3 or DRAM bandwidth",
                             "Move fewer bytes: fuse passes over the same arrays, block for L2, or "
                             "use smaller types." },
    [CAUSE_COMPUTE] = { "compute", "compute",
                        "Do fewer FLOPs, or use a lower precision. If few are FMAs, let the "
                        "compiler fuse them (-ffp-contract=fast)." },
    [CAUSE_SCALAR] = { "scalar", "scalar code",
                       "Vectorise it: build with -O3 -march=native, ask the compiler what stops "
                       "it (-fopt-info-vec-missed), and give sums '#pragma omp simd reduction'." },
    [CAUSE_NARROW_VECTORS] = { "narrow_vectors", "narrow vectors",
                               "Build for this CPU's widest vectors: -march=native, and for "
                               "AVX-512 -mprefer-vector-width=512." },
    [CAUSE_DIVIDE] = { "divide", "divisions and roots",
                       "Put several terms over one denominator, compare squares in place of roots, "
                       "or use an approximate reciprocal or root with Newton steps. The gain is "
                       "for avoiding three in five." },
    [CAUSE_DEPENDENCY] = { "dependency", "dependency chain",
                           "Each iteration needs the last one's result. Work on several "
                           "independent "
                           "problems, rows or colours in one loop, and move what you can off the "
                           "chain." },
    [CAUSE_INSTRUCTIONS] = { "instructions", "instruction count",
                             "Only fewer instructions help: build with -O3 -march=native, move "
                             "what does "
                             "not change out of the loop, or find an algorithm that does less." },
    [CAUSE_BRANCHES] = { "branches", "mispredicted branches",
                         "Compute both outcomes and select one without a branch, or sort or group "
                         "the "
                         "data so that the branch keeps going one way." },
    [CAUSE_DENORMALS] = { "denormals", "subnormal numbers",
                          "Flush them to zero (link with -ffast-math, or set FTZ and DAZ in each "
                          "thread), "
                          "or scale the data so that it stays normal." },
    [CAUSE_MEMORY_LATENCY] = { "memory_latency", "memory latency",
                               "Sort or renumber the data so that what is used together lies "
                               "together, or "
                               "make it small enough for a nearer cache." },
    [CAUSE_SHARING] = { "sharing", "shared cache lines",
                        "Let each thread work in a local variable or in data padded to 64 bytes, "
                        "and give "
                        "threads contiguous chunks." },
    [CAUSE_UNEXPLAINED] = { "unexplained", "unexplained",
                            "Look for other load on the core, misses of the TLB or the instruction "
                            "cache, "
                            "and loads of what smaller stores have just written." },
    [CAUSE_STRIDED] = { "strided", "strided access",
                        "Make the innermost loop walk memory in order: swap the loops, transpose "
                        "the data, or turn an array of structures into a structure of arrays." },
    [CAUSE_IMBALANCE] = { "imbalance", "imbalance",
                          "Share the work evenly: use schedule(dynamic) or smaller chunks, or "
                          "split the domain by cost." },
    [CAUSE_UNEVEN_SPEED] = { "uneven_speed", "uneven speed",
                             "Pin the threads (OMP_PROC_BIND=true), let each touch its own data "
                             "first, and look for waiting or for other load on the cores." },
    [CAUSE_SERIAL] = { "serial", "serial code",
                       "Run it in parallel, or overlap it with other work." },
    [CAUSE_LOW_ROOF] = { "low_roof", "roof too low",
                         "Run 'carm benchmark' again on an idle machine, with this many "
                         "--threads." },
    [CAUSE_WAITING] = { "waiting", "waiting",
                        "Share the work evenly, synchronise less often, and overlap messages with "
                        "work." },
    [CAUSE_OFF_CPU] = { "off_cpu", "off the CPU",
                        "Look for sleeps, input and output, and locks, and check that there are no "
                        "more busy threads than free cores." },
    [CAUSE_KERNEL] = { "kernel", "in the kernel",
                       "Make fewer and larger system calls, and reuse memory, since the first "
                       "touch of each new page is a fault. If it frees and allocates large arrays, "
                       "set MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_ to 2000000000." },
    [CAUSE_OVERSUBSCRIBED] = { "oversubscribed", "too few CPUs",
                               "Give it more CPUs, or start fewer threads. Check the binding "
                               "(taskset, mpirun --bind-to, OMP_PLACES) and the job's or "
                               "container's CPU limit." },
};
