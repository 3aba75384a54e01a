/* Regions around oneTBB's algorithms. `number` is how many threads it may use. */
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <stdexcept>

#include "include/carm.h"
#include "scenario.h"

static void run_loop(long flops)
{
    tbb::parallel_for(0, 64, [=](int) { work(flops); });
}

SCENARIO(turns)
{
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, number);
    tbb::task_arena arena(static_cast<int>(number));

    arena.execute([] {
        for (int round = 0; round < 10; round++) {
            run_loop(30000);
            {
                CARM_REGION("loop");
                run_loop(100000);
            }
            CARM_REGION("group");
            tbb::task_group group;
            for (int i = 0; i < 10; i++)
                group.run([] { work(100000); });
            group.wait();
        }
    });
}

/* The guard's name is a temporary, and an exception passes through the guard and the hooks. */
SCENARIO(throws)
{
    try {
        CARM_REGION((std::string("a name too long for the string's own buffer ") + "1").c_str());
        work(1000);
        tbb::parallel_for(0, 4, [](int) { throw std::runtime_error("stop"); });
    } catch (const std::runtime_error &) {
        work(5);
    }
}
