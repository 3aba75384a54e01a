#!/usr/bin/env bats
# How the hardware backends are chosen, fail, and live with the program.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load helpers

# papi_scenario PROGRAM NAME NUMBER: each piece of work is 8,000 FLOPs and 96,000 bytes.
papi_scenario() {
    fake_cpu icx 8
    profile --backend papi "${@:4}" -- "$PROGRAMS/$1" "$2" "$3" f64x4:1000
    equal "$status" 0
}

@test "with no PMU or no permission, papi and perf fail with the remedy and store nothing" {
    fake_cpu icx 8
    for backend in papi perf; do
        for program in "$PROGRAMS/regions simple" /bin/true "sh -c :"; do
            # shellcheck disable=SC2086
            FAKE_PMU_ERRNO=2 profile --backend "$backend" -- $program
            equal "$status" 125
            says "--backend $backend cannot work"
            says "no hardware counters"
            says "use --backend dbi"
        done
        FAKE_PMU_ERRNO=13 profile --backend "$backend" -- "$PROGRAMS/regions" simple
        equal "$status" 125
        says perf_event_paranoid
    done
    nothing_is_stored
}

@test "auto takes the hardware only when a probe sees it count FLOPs" {
    fake_cpu icx 8
    FAKE_PMU_LIVE=1 counted auto --data-type f64 -- f64x4:1000
    equal "$(record .metadata.backend)" papi
    totals_are 8000 96000
    counted auto -- f64x4:1000
    equal "$(record .metadata.backend)" dbi
    says "not papi: the FLOP counter opens, but does not count"
    FAKE_PMU_ERRNO=2 counted auto -- f64x4:1000
    says "not papi: the kernel sees no hardware counters"
    fake_cpu hsw 4
    FAKE_PMU_LIVE=1 counted auto -- f64x4:1000
    says "not papi: this CPU has no FLOP events"
}

# auto_takes BACKEND REASON [OPTION...]
auto_takes() {
    FAKE_PMU_LIVE=1 counted auto "${@:3}" -- f64x4:1000
    equal "$(record .metadata.backend)" "$1"
    says "$2"
    [[ $1 != papi ]] || totals_are 8000 96000 bytes-estimated
}

@test "auto takes the hardware only where nothing is guessed or dropped, and says why" {
    needs_engine
    fake_cpu amd64_fam19h_zen3 6
    auto_takes dbi "not papi: the width of an access would be a guess"
    auto_takes dbi "not papi: the width of an access would be a guess" --data-type f64
    auto_takes dbi "not papi: the precision of the FLOPs would be a guess" --isa x86_avx2
    auto_takes papi "chosen since they count every kind of FLOP" --isa x86_avx2 --data-type f64
    auto_takes dbi "not papi: some of its events do not fit" --isa x86_avx2 --data-type f64 \
        --metrics cache-residency
    fake_cpu amd64_fam19h_zen4 6
    auto_takes dbi "not papi: there are too few counters to tell all operand widths" --data-type f64
    auto_takes papi "Zen 4" --data-type f64 --merge-runs
    fake_cpu skx 4
    auto_takes dbi "not papi: there are too few counters to tell all kinds of FLOP"
    auto_takes papi "Skylake" --merge-runs
    auto_takes papi "Skylake" --merge-runs --data-type f64
    fake_cpu icx 8
    auto_takes dbi "not papi: the precision of the FLOPs would be a guess"
    fake_cpu skl 8
    auto_takes papi "Skylake"
}

@test "under auto, FLOPs of a type that was not declared still count" {
    fake_cpu icx 8
    FAKE_PMU_LIVE=1 counted auto --isa x86_avx2 --data-type f64 -- f64x4:1000 f32x16:1000
    totals_are 40000 288000 bytes-estimated
}

@test "auto gives a program without regions to the engine, for its functions" {
    needs_engine
    fake_cpu skl 8
    FAKE_PMU_LIVE=1 profile -- "$PROGRAMS/counted_unmarked" once 0 f64x4:1000
    equal "$(record .metadata.backend)" dbi
    says "not papi: the program has no regions"
}

@test "auto falls back to the hardware where the engine must keep out" {
    needs_engine
    fake_cpu amd64_fam19h_zen3 6
    FAKE_PMU_LIVE=1 profile -- "$PROGRAMS/header_only_go"
    equal "$(record .metadata.backend)" papi
    says "not dbi: it cannot follow"
    [[ $stderr != *"not papi"* && $stderr != *"ran natively"* ]]
}

@test "a helper without regions adds no run to --merge-runs" {
    fake_cpu skl 8
    FAKE_PMU_LIVE=1 profile --merge-runs -- sh -c '"$0"_unmarked once 0 f64x4:5; "$0" once 0 f64x4:1000' \
        "$PROGRAMS/counted"
    equal "$(record '[.metadata.backend, .metadata.notes, .points[].total_flops]')" '["papi","",8000]'
}

@test "a strict perf_event_paranoid is named, with the command that lowers it" {
    fake_cpu icx 8
    fake_kernel_folder /proc/sys/kernel perf_event_paranoid=3
    FAKE_PMU_ERRNO=13 profile --backend perf -- true
    says "kernel.perf_event_paranoid is 3"
    says "sysctl kernel.perf_event_paranoid=2"
}

@test "on a hybrid CPU, time on efficiency cores is never scaled up" {
    (($(nproc) > 1)) || skip "it needs a second CPU for the efficiency core"
    fake_cpu no_such_pmu 8
    export CARM_PMU=adl_glc FAKE_CPU=spr FAKE_PMU_LIVE=1
    fake_kernel_folder /sys/bus/event_source/devices cpu_core/type=4 "cpu_core/cpus=$(first_cpu)"
    FAKE_PMU_SHARED=1 counted papi -- f64x4:1000
    totals_are null null "flops-missing bytes-missing partial"
    warns_once "run the command under 'taskset -c $(first_cpu)'"
    counted auto -- f64x4:1000
    says "not papi: the efficiency cores"
    profile -- taskset -c "$(first_cpu)" "$PROGRAMS/counted" once 0 f64x4:1000
    totals_are 8000 96000 bytes-estimated
}

@test "runs of MPI ranks merge rank by rank" {
    needs_program mpirun.mpich
    fake_cpu skx 4
    profile --backend papi --merge-runs --aggregation rank -- mpirun.mpich -np 2 \
        sh -c '"$0" once 0 f64x4:$((PMI_RANK + 1)) f32x16:100' "$PROGRAMS/counted"
    equal "$(record '[.metadata.notes, .points[].total_flops]')" '["merged from 3 runs",3208,3216]'
}

@test "a program that links no PAPI gets the system's" {
    fake_cpu icx 8
    profile --backend papi -- "$PROGRAMS/header_only"
    says "through PAPI"
}

@test "regions count only their own work" {
    papi_scenario counted nested 0
    equal "$(record '[.points[] | [.label, .total_flops]]')" '[["inner",8000],["outer",16000]]'
}

@test "each thread has its own event set, and gives it back" {
    papi_scenario counted threads 300
    totals_are $((302 * 8000)) $((302 * 96000))
    holds '.points[0].num_threads == 302'
    is_clean_run
}

@test "a forked child counts, and leaves its parent's counters running" {
    papi_scenario counted with_child 0 --aggregation rank
    equal "$(record '[.points[].total_flops]')" '[16000,8000]'
}

@test "the program may initialise and shut down PAPI" {
    papi_scenario counted manage_papi 0
    totals_are 32000 384000
    says "through PAPI"
}

@test "a program that counts with PAPI itself keeps it" {
    papi_scenario counted_own_papi own_counters 0
    equal "$output" 2000
    totals_are 16000 192000
    says "through perf_event_open"
}

@test "a program may close the counters' descriptors and use their numbers" {
    for program in counted counted_own_papi; do
        papi_scenario "$program" reuse_descriptors 0
        totals_are 16000 192000
    done
}

@test "a program without regions gets one for each thread" {
    papi_scenario counted_unmarked threads 20 --aggregation thread
    equal "$(record '[.points[].total_flops] | [length, unique]')" '[22,[8000]]'
    is_clean_run
    papi_scenario counted_unmarked with_child 0 --aggregation rank
    equal "$(record '[.points[].total_flops]')" '[16000,8000]'
}

@test "shells and wrappers around it are left out" {
    fake_cpu icx 8
    profile --backend papi -- sh -c 'env "$0" once 0 f64x4:1000; true' "$PROGRAMS/counted_unmarked"
    equal "$(record '[.points[] | [.label, .total_flops, .num_ranks]]')" '[["total",8000,1]]'
}

@test "its crash keeps what had been counted" {
    fake_cpu icx 8
    profile --backend papi -- "$PROGRAMS/counted_unmarked" then_crash 0 f64x4:1000
    equal "$status" 137
    totals_are 8000 96000
    is_incomplete total
}

@test "once any process has a region, points come from regions alone" {
    fake_cpu icx 8
    profile --backend papi -- sh -c '"$0"_unmarked once 0 f64x4:5; "$0" once 0 f64x4:1000' \
        "$PROGRAMS/counted"
    equal "$(record '[.points[] | [.label, .total_flops]]')" '[["a",8000]]'
    PLUGIN=$PROGRAMS/late_regions.so papi_scenario counted_unmarked then_plugin 0
    equal "$(record '[.points[].label]')" '["late"]'
}

@test "perf counts a whole command with its threads and children" {
    fake_cpu icx 8
    profile --backend perf --aggregation global -- sh -c '"$0" threads 2 "$1"; "$0" nested 0 "$1"' \
        "$PROGRAMS/counted" f64x4:1000
    totals_are 64000 768000 bytes-estimated
    equal "$(record '[.metadata.method, (.points | length)]')" '["perf full-run",1]'
    [[ ! -e papi_hl_output ]]
}

@test "perf passes the command's status on, and marks a killed one" {
    fake_cpu icx 8
    profile --backend perf -- "$PROGRAMS/counted" then_crash 0 f64x4:1000
    equal "$status" 137
    is_incomplete total
    run -127 "${under[@]}" "$CARM" profile --backend perf -- no-such-program
}

@test "--perf-interval gives a time series, in order, that adds up" {
    fake_cpu icx 8
    run -0 "${under[@]}" "$CARM" profile --machine-name test --backend perf --perf-interval 50 -- \
        "$PROGRAMS/counted" slowly 8 f64x4:1000
    holds '.metadata.method == "perf interval" and (.points | length > 10)'
    holds '[.points[].label] == [range(.points | length) | "counted_sample_\(.)"]'
    holds '[.points[].time_s] | . == sort and .[0] >= 0.05'
    holds '([.points[].total_flops] | add) == 64000'
    holds '(([.points[].runtime_s] | add) - .points[-1].time_s | fabs) < 1e-6'
    profile --backend perf --perf-interval 50 --aggregation global -- "$PROGRAMS/counted" slowly 3 f64x4:1000
    totals_are 24000 288000
}

@test "software events go through the real kernel, by PAPI and by perf" {
    export CARM_PMU=software
    for backend in papi perf; do
        profile --backend "$backend" -- "$PROGRAMS/regions" touch_pages 1000
        ((status != 125)) || skip "perf_event_open is refused here"
        holds '.points[0] | (.counts."perf::PAGE-FAULTS" | . >= 1000 and . < 2000) and
            (has("total_flops") | not)'
    done
    profile --backend perf -- "$PROGRAMS/header_only_static"
    holds '.points[0].counts."perf::TASK-CLOCK" > 0'
}

@test "--list-metrics lists them, and other backends skip them with a warning" {
    run --separate-stderr -0 "$CARM" profile --list-metrics
    [[ $output == *cache-residency* && $output == *cache-line-utilization* ]]
    profile --backend clock --metrics cache-residency -- "$PROGRAMS/regions" simple
    warns_once "the metric cache-residency is missing"
    run --separate-stderr -2 "$CARM" profile --metrics residency -- true
}

@test "carm-roofline's other options are accepted" {
    profile --no-papi-cache --dynamorio-home /opt/dr --dynamorio-client client.so --isa x86_avx2 \
        --data-type f32 --perf-interval 10 -- "$PROGRAMS/regions" simple
    equal "$status" 0
    flops_are a 1000
    says "--perf-interval is not used"
}

@test "the cache-line-utilization example does what it claims" {
    needs_engine
    profile -- "$EXAMPLES/cache_line_utilization" 1 4 25
    equal "$output" "expected: 262144 FLOPs, 1048576 bytes, 25% of each line"
    holds '.points[0] | .total_flops == 262144 and (.total_bytes / 1048576 - 1 | fabs) < 0.01'
}
