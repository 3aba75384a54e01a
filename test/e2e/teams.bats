#!/usr/bin/env bats
# A region holds the work that it hands to other threads, and no other work of theirs.
# shellcheck disable=SC2016,SC2154,SC2317
# bats file_tags=timed
load helpers

# with_each PROGRAM SCENARIO CHECK: built by GCC and by Clang, on 1, 2 and 8 threads. The check sees
# that number as $threads.
with_each() {
    for program in "$1" "$1_clang"; do
        [[ -e $PROGRAMS/$program ]] || skip "that was GCC's build; clang and libomp are not installed"
        for threads in 1 2 8; do
            echo "$program $2 $threads"
            scenario "$program" "$2" $threads
            "$3"
            is_clean_run
        done
    done
}

# Idle threads would spin, on a machine with few cores, while others need them.
export OMP_WAIT_POLICY=passive

@test "a region around parallel loops holds the team's work, and none from outside" {
    check() {
        all_flops_are static 192000 others 256000
        holds "point(\"static\") | .calls == 3 and .num_threads == $threads"
    }
    with_each teams loops check
}

@test "a worker's own regions nest under the caller's, and nothing counts twice" {
    check() {
        all_flops_are kernel $((10000 * threads)) step $((5 + 1010100 * threads))
    }
    with_each teams own_regions check
    profile --aggregation global -- "$PROGRAMS/teams" own_regions 2
    flops_are global 2020205
    profile --aggregation thread -- "$PROGRAMS/teams" own_regions 2
    all_flops_are rank0_thread0 1010105 rank0_thread1 1010100
}

@test "nested teams work for the regions of the thread that starts them" {
    check() {
        all_flops_are first $((10 * threads)) second $((1000 * threads)) outer $((1010 * threads))
    }
    with_each teams nested_teams check
}

@test "a task counts for the regions that made it, wherever and whenever it runs" {
    check() {
        all_flops_are tree 3540 late 200000 all 203540 reduction 2000
    }
    with_each teams tasks check
}

@test "making a task never undoes what another has stored in its parent's frame" {
    for _ in 1 2 3 4; do
        scenario teams task_results 3
    done
}

@test "regions may span parallel blocks, start teams side by side, and share many variables" {
    for program in teams teams_clang; do
        needs_built $program
        scenario $program across_blocks 8
        all_flops_are spanning 8000 outer 8080
        is_clean_run
        scenario $program two_callers 2
        all_flops_are a 40000 b 400
        scenario $program many_variables 2
        flops_are a 400
        scenario $program old_interface 8
        flops_are a 8000
    done
}

@test "too many kinds of task are flagged" {
    profile --aggregation global -- "$PROGRAMS/teams" many_task_regions 1025
    warns_once "region 'r1024' may lack work"
    is_incomplete global
}

@test "each library's teams stay in its own OpenMP runtime" {
    needs_built team_plugin_llvm.so
    for second in llvm clang; do
        scenario pools two_runtimes 0 "$PROGRAMS/team_plugin.so" "$PROGRAMS/team_plugin_$second.so"
        holds 'point("first").num_threads == 3 and point("second").num_threads == 3'
    done
}

@test "--region-scope thread keeps a region to its own thread" {
    profile --region-scope thread -- "$PROGRAMS/teams" own_regions 2
    all_flops_are kernel 20000 step 2010105
    is_clean_run
    profile --region-scope thread -- "$PROGRAMS/pools" unrelated 1
    flops_are a 1000
    is_clean_run
    profile --region-scope process -- true
    equal "$status" 2
    says "team"
}

@test "threads that a region starts work for it, and so do theirs" {
    check() {
        all_flops_are a $((101010 * threads)) kernel $((100000 * threads))
    }
    with_each pools started check
}

@test "a thread that outlives a region goes on working for the one around it" {
    scenario pools outliving 2
    all_flops_are inner 2000 outer 102000
    is_clean_run
}

took_turns() {
    all_flops_are a 800000 b 8000
}

@test "a pool that was there before works for the region that wakes it" {
    with_each pools condition took_turns
    for kind in started_in_first_region semaphore barriers futex; do
        echo "$kind"
        scenario pools $kind 8
        took_turns
        is_clean_run
    done
}

@test "teams and pools are followed under papi and clock too" {
    profile --backend clock -- "$PROGRAMS/teams" loops 8
    holds 'point("static") | .calls == 3 and .num_threads == 8'
    profile --backend clock -- "$PROGRAMS/pools" barriers 2
    holds 'point("a") | .calls == 50 and .num_threads == 3'
    is_clean_run
    fake_cpu skx 8
    profile --backend papi --isa x86 --data-type f64 -- "$PROGRAMS/pools" condition 2
    equal "$(record '[.points[].total_flops]')" '[800000,8000]'
    profile --backend papi --isa x86 --data-type f64 -- "$PROGRAMS/pools" started 2
    equal "$(record '[.points[].total_flops]')" '[202020,200000]'
    profile --backend papi --isa x86 --data-type f64 -- "$PROGRAMS/counted" team 8 f64x1:1000
    equal "$(record '[.points[].total_flops]')" '[16000]'
}

@test "--merge-runs pairs runs in which other threads of a pool did the work" {
    needs_engine
    for _ in 1 2; do
        profile --merge-runs -- "$PROGRAMS/pools" few_jobs 8
        equal "$status" 0
        flops_are a 1000
    done
}

# bats test_tags=unsanitized
@test "a thread that does other work is not charged, and the point says that it may have been for it" {
    for backend in auto clock; do
        profile --backend $backend -- "$PROGRAMS/pools" unrelated 1
        [[ $backend == clock ]] || flops_are a 1000
        warns_once "region 'a' may lack work of other threads"
        is_incomplete a
    done
}

# bats test_tags=unsanitized
@test "so does a point whose pool got work while it was still spinning" {
    scenario pools spinning 1
    flops_are a 1000
    warns_once "region 'b' may lack work of other threads"
    is_incomplete b
}

@test "so does a point that woke a thread only after that had done its job" {
    scenario pools woken_late 1
    warns_once "region 'a' may lack work of other threads"
    is_incomplete a
}

@test "a thread that only gets a lock from the region does not work for it" {
    scenario pools lock 2
    flops_are a 1000
}

@test "a pool that is still busy with earlier work is flagged" {
    scenario pools shared 1
    warns_once "its pool of threads had other work at the same time"
    is_incomplete a
    is_whole before
}

# bats test_tags=unsanitized
@test "a region holds what OpenBLAS's pool does for it" {
    needs_engine
    for threads in 1 2 8; do
        scenario threaded_blas turns $threads
        # 2 N^3 for each product, and a few N^2 to scale it.
        holds 'point("once").total_flops / (2 * 256 * 256 * 256) | . >= 1 and . < 1.02'
        holds "point(\"twice\").total_flops == 2 * point(\"once\").total_flops"
        holds "point(\"once\").num_threads == $threads and point(\"serial\").num_threads == 1"
        flops_are serial 1000
        is_clean_run
    done
}

@test "a region holds what oneTBB's pool does for it" {
    needs_built tbb_loops
    needs_engine
    for threads in 1 2 8; do
        scenario tbb_loops turns $threads
        all_flops_are loop 64000000 group 10000000
        is_clean_run
    done
}
