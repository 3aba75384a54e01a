#!/usr/bin/env bats
# Where the time of a run went, and which of its processes count.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load stored

spent() {
    profile "${@:1:$#-1}" -- sh -c "\"\$0\" ${!#}" "$PROGRAMS/spent"
    equal "$status" 0
}

parts_add_up() {
    holds '.points | map(select(.time_parts_s)) | length > 0 and
        all((.time_parts_s | add) - .runtime_s | fabs < 1e-9)'
}

@test "stored parts of the time give the limit, the headroom and the finding in each format" {
    store_roofs
    # 1 GB takes 0.1 s from DRAM.
    edit='.points[0].time_parts_s = {own: 0.5, kernel: 0.5, off_cpu: 0, waiting: 3} |
        .points[1] += {time_parts_s: {own: 0.6, kernel: 0.4}, overhead_estimate_s: 0.25}' \
        store_run app start:0.1:1:4 touch:0.1:1:1
    carm 0 report --format json
    json_is '.points | map([.name, .verdict.limit, .verdict.headroom, .saving_seconds])' \
        '[["touch","at most DRAM",2,0.5],["start","waiting",1.111111,0.4]]'
    json_is '.points[1] | [.mostly, .time_parts.waiting, [.findings[].cause]]' '["waiting",3,["waiting"]]'
    carm 0 report --format csv
    prints ',own_seconds,kernel_seconds,off_cpu_seconds,waiting_seconds,unknown_seconds,overhead_estimate_seconds'
    prints '^touch,.*,0.6,0.4,,,,0.25'
    carm 0 report
    prints 'Time: 60% own work, 40% in the kernel; measuring added an estimated 250 ms'
    prints 'Limit: waiting. With its own work at a roof it would save only 400 ms'
}

@test "time off the CPU is gated only as a part of the total" {
    store_run app kernel:1:1:10 '(off the CPU):0:0:0.2'
    store_run app kernel:1:1:10 '(off the CPU):0:0:0.6'
    carm 0 compare app~1 app --fail-if-slower 5
    carm 3 compare app~1 app --fail-if-slower 3
}

@test "a sleep is off the CPU, and a point of its own among the functions" {
    needs_engine
    spent --ignore-regions --aggregation function "sleeps 1500"
    flops_are compute 200000000
    holds 'point("(off the CPU)") | .runtime_s >= 1.49 and .total_flops == 0'
    holds 'point("(other)").runtime_s < 0.1'
    parts_add_up
    carm 0 report --aggregation global --format json
    json_is '.points[0] | [.mostly, .findings[0].cause]' '["off the CPU","off_cpu"]'
}

@test "system calls are time in the kernel" {
    spent --aggregation global reads_zeros
    holds '.points[0].time_parts_s | .kernel > 3 * .own'
    parts_add_up
    says "% in the kernel"
}

@test "so are page faults, and a system call's time is not the next one's" {
    spent --ignore-regions --aggregation function maps_and_unmaps
    holds 'point("maps_and_unmaps").time_parts_s | .kernel > .own'
    holds '[.points[].label | select(test("mmap"))] == []'
}

@test "the timer finds the time in the kernel where perf is refused" {
    without_perf
    spent --aggregation global reads_zeros
    holds '.points[0].time_parts_s | .kernel > 3 * .own'
}

@test "threads that sleep while another works add no time off the CPU" {
    spent --aggregation global hands_work_over
    # The rest of the machine can preempt the threads, so only their own work is sure.
    own=$(record '.points[0].time_parts_s.own')
    carm 0 report --aggregation global --format json
    json_is ".points[0].time_parts.own - $own | fabs" 0
    carm 0 report --aggregation thread --format json
    json_is "[.points[].time_parts.own // 0] | add | $own / . > 0.9" true
}

@test "MPI_Init in a region is waiting, not scalar code" {
    needs_engine
    needs_program mpirun.openmpi
    store_roofs
    profile -- mpirun.openmpi -np 2 "$PROGRAMS/mpi_start"
    flops_are main 2000000
    is_clean_run
    carm 0 report --format json
    json_is '.points[0] | [.verdict.limit, .findings[0].cause, .verdict.headroom < 2]' '["waiting","waiting",true]'
}

@test "under papi, functions have times and no counts, and the report stays on the whole" {
    fake_cpu icx 8
    spent --backend papi --aggregation global computes
    says "  compute  "
    carm 0 report --format json
    json_is .aggregation '"global"'
    spent --backend papi --ignore-regions --aggregation function computes
    holds '.points[0] | .label == "compute" and .samples >= 10 and (has("total_flops") | not)'
}

@test "the functions inside regions add up to the global point" {
    needs_engine
    profile --aggregation global -- "$EXAMPLES/stencil" 300 3000
    totals=$(record '.points[0] | [.total_flops, .total_bytes]')
    says "  Region  "
    carm 0 report --format json
    json_is .aggregation '"region_merged"'
    for mode in function loop; do
        carm 0 report --aggregation $mode --format json
        json_is '.points | [map(.flops), map(.bytes)] | map(add)' "$totals"
        json_is '.points | any(.source // "" | test("stencil.c:"))' true
    done
}

@test "a crash inside a pipeline makes the run incomplete, and is named" {
    spent "crashes | cat"
    warns_once "was killed by signal 11 (Segmentation fault)"
    says "spent (pid "
    holds '.metadata.complete == false'
}

@test "a helper that SIGPIPE ends does not spoil a run with regions" {
    profile -- sh -c 'yes | "$0" simple' "$PROGRAMS/regions"
    is_clean_run
}

@test "an unknown launcher gets no rank, under any backend and in each pass" {
    needs_engine
    cp "$PROGRAMS/spent" starter
    for options in "--backend clock" --merge-runs ""; do
        # shellcheck disable=SC2086
        profile --aggregation rank $options -- ./starter launches 300 "$PROGRAMS/spent" computes
        equal "$(record '[.metadata.num_ranks, .points[].label]')" '[1,"rank0"]'
        is_clean_run
    done
    flops_are rank0 200000000
}

@test "a driver that works on integers keeps its rank" {
    needs_engine
    spent --aggregation rank "drives 100 \"\$0\" computes"
    equal "$(record '[.points[].total_flops]')" '[0,200000000]'
}

@test "the summary says how much of the wall time was carm's, and that is none of the program's" {
    local start=$EPOCHREALTIME line
    needs_engine
    profile -- sleep 0.4
    line=$(grep "carm itself took" <<<"$stderr")
    # The share, the wall time, and carm's time inside the program and around it.
    jq -ne --arg line "$line" --argjson elapsed "$(jq -n "$EPOCHREALTIME - $start")" '
        [$line | scan("([0-9.]+) ?(%|us|ms|s)") | (.[0] | tonumber) / {"%": 100, us: 1e6, ms: 1e3, s: 1}[.[1]]] |
        . as [$share, $wall, $inside, $around] |
        $inside > 0 and $around > 0 and $wall <= $elapsed * 1.01 and $inside + $around <= $wall * 1.01 - 0.4 and
        (($inside + $around) / $wall - $share | fabs) < 0.015'
}

@test "a wait for the CPU is not carm's time, though it begins in a region's boundary" {
    needs_engine
    for _ in 1 2 3; do
        in_background taskset -c "$(first_cpu)" sh -c 'while :; do :; done'
    done
    profile -- taskset -c "$(first_cpu)" "$PROGRAMS/regions" busy_in_short_calls
    # The program has 0.3 s of CPU time, with carm's.
    jq -se 'map(select(.type == "process").stalled_ns) | max < 0.3e9' data/carm/test/runs/*[0-9a-f].jsonl
}

@test "translation time is kept out of the region's" {
    needs_engine
    scenario code_changes overflow_cache
    holds 'point("a").total_flops == 200000'
    equal "$(jq -s '.[2] | .time_ns > 0 and .time_ns < (.last_ns - .first_ns) / 2' data/carm/test/runs/*)" true
    holds 'point("a").quality == ["time-inflated"]'
}
