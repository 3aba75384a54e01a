#!/usr/bin/env bats
# The papi and perf backends' numbers, under the real libpapi and libpfm4 and a stand-in PMU.
# A step on L lanes of B bytes is 2L FLOPs, and 3 accesses of LB bytes.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load stored

# 100 scalar, 200 128-bit, 300 256-bit and 400 512-bit steps.
DOUBLES=(f64x1:100 f64x2:200 f64x4:300 f64x8:400)
DOUBLE_FLOPS=$((2 * (100 + 2 * 200 + 4 * 300 + 8 * 400)))
DOUBLE_BYTES=$((3 * (8 * 100 + 16 * 200 + 32 * 300 + 64 * 400)))
SINGLES=(f32x1:100 f32x4:200 f32x8:300 f32x16:400)
SINGLE_FLOPS=$((2 * (100 + 4 * 200 + 8 * 300 + 16 * 400)))
SINGLE_BYTES=$((3 * (4 * 100 + 16 * 200 + 32 * 300 + 64 * 400)))

runs_were() {
    equal "$(record .metadata.notes)" "merged from $1 runs"
}

# Every width is exact on a CPU that counts widths, given runs enough.
counts_all_widths() {
    for backend in papi perf; do
        counted "$backend" --merge-runs --data-type f64 -- "${DOUBLES[@]}"
        totals_are "$DOUBLE_FLOPS" "$DOUBLE_BYTES"
        counted "$backend" --merge-runs --data-type f32 -- "${SINGLES[@]}"
        totals_are "$SINGLE_FLOPS" "$SINGLE_BYTES"
        equal "$(record '[.metadata.backend, .metadata.warnings]')" "[\"$backend\",[]]"
    done
}

counts_both_precisions() {
    counts_all_widths
    for backend in papi perf; do
        counted "$backend" --merge-runs -- "${DOUBLES[@]}" "${SINGLES[@]}"
        totals_are $((DOUBLE_FLOPS + SINGLE_FLOPS)) $((DOUBLE_BYTES + SINGLE_BYTES)) bytes-estimated
    done
}

# A CPU that does not count widths gets them from the options.
counts_declared_width() {
    for backend in papi perf; do
        counted "$backend" --isa x86_avx2 --data-type f64 -- f64x4:1000
        totals_are 8000 96000 bytes-estimated
        is_clean_run
        counted "$backend" --isa x86_sse --data-type f32 -- f32x4:1000
        totals_are 8000 48000 bytes-estimated
    done
}

@test "Skylake, with 4 counters" {
    fake_cpu skx 4
    counts_both_precisions
    runs_were 3
}

@test "Ice Lake" {
    fake_cpu icx 8
    counts_both_precisions
    runs_were 2
}

@test "Sapphire Rapids" {
    fake_cpu spr 8
    counts_both_precisions
}

@test "Zen 2" {
    fake_cpu amd64_fam17h_zen2 6
    counts_declared_width
}

@test "Zen 3" {
    fake_cpu amd64_fam19h_zen3 6
    counts_declared_width
    says "of 16 bytes each, as declared"
}

@test "Zen 4" {
    fake_cpu amd64_fam19h_zen4 6
    counts_declared_width
    counted papi --isa x86_avx2 x86_scalar --data-type f64 -- f64x4:1000 f64x1:1000
    totals_are 10000 120000 bytes-estimated
    counts_all_widths
    runs_were 2
}

@test "Zen 1 splits wide accesses, and tells the precisions apart" {
    fake_cpu amd64_fam17h_zen1 6
    counted papi --isa x86_avx2 --data-type f64 -- f64x4:1000 f32x8:1
    totals_are 8000 $((6006 * 16)) "bytes-estimated partial"
}

@test "a width that is neither counted nor declared makes the bytes a range" {
    fake_cpu amd64_fam19h_zen3 6
    for backend in papi perf; do
        counted "$backend" -- f64x4:1000
        totals_are 8000 "[$((3000 * 4)),$((3000 * 32))]" bytes-range
        holds '.points[0] | .arithmetic_intensity_range == [1 / 12, 2 / 3] and has("bandwidth_range")
            and (has("arithmetic_intensity") or has("bandwidth") or has("total_bytes") | not)'
        says "of 4 to 32 bytes each"
        says "AI=0.0833..0.667 FLOP/Byte"
    done
    counted papi --data-type f64 -- f64x4:1000
    totals_are 8000 "[$((3000 * 8)),$((3000 * 32))]"
    counted papi --isa x86_avx2 x86_sse --data-type f64 -- f64x4:1000
    totals_are 8000 "[$((3000 * 16)),$((3000 * 32))]"
    counted papi --isa x86_avx2 -- f32x8:1000
    totals_are 16000 96000 bytes-estimated
    says "FLOPs to be f64, for want of --data-type"
}

@test "a run of --merge-runs whose only event stays at zero is no sign of dead counters" {
    fake_cpu amd64_fam19h_zen3 3
    counted papi --merge-runs --isa x86_avx2 --data-type f64 -- f64x4:1000
    totals_are 8000 96000
    runs_were 2
}

@test "Zen 4 shares counters between widths, so that 6 bound them within a factor of 2" {
    fake_cpu amd64_fam19h_zen4 6
    counted papi -- f64x8:1000
    totals_are 16000 "[$((3000 * 32)),$((3000 * 64))]" bytes-range
    is_clean_run
}

@test "a shared counter makes the bytes of both precisions a range, as far as it counted" {
    fake_cpu icx 8
    counted papi -- f32x1:1000
    totals_are 2000 "[12000,24000]" bytes-range
    # 10 scalar steps are 120 to 240 bytes, which is no margin to speak of.
    counted papi -- f32x1:10 f32x8:1000
    totals_are 16020 $((96000 + 180)) bytes-estimated
}

@test "a range has no verdict and no cache metric" {
    fake_cpu amd64_fam19h_zen3 6
    store_roofs
    counted papi --metrics cache-line-utilization -- f64x4:1000 l1:100
    warns_once "cache-line-utilization is missing: the bytes are known only as a range"
    [[ $stderr != *"limit:"* && $stderr != *Headroom* ]]
    carm 0 report --format json
    json_is '.points[0] | [.intensity, .intensity_range, .bytes_range, .verdict, .findings]' \
        '[null,[0.083333,0.666667],[12000,96000],null,[]]'
    counted papi --isa x86_avx2 --data-type f64 -- f64x4:1000
    says Headroom
}

@test "a figure of ranges alone has its roof" {
    needs_program pdftotext
    fake_cpu amd64_fam19h_zen3 6
    store_roofs
    counted papi -- f64x4:1000
    carm 0 report --format pdf -o figure.pdf
    output=$(pdftotext figure.pdf -)
    prints "FMA 100 GFLOP/s"
    prints "Box: the counters only bound the point"
}

@test "Intel's software prefetches are taken off the loads, where a counter is spare" {
    for cpu in skx icx spr; do
        fake_cpu "$cpu" 8
        counted papi --data-type f64 -- f64x4:1000 p:1000
        totals_are 8000 96000
        says "through PAPI"
    done
    fake_cpu skx 3
    counted papi --isa x86_avx2 --data-type f64 -- f64x4:1000
    totals_are 8000 96000
    is_clean_run
}

@test "--isa and --data-type make one run enough on 4 counters, and say what they leave out" {
    fake_cpu skx 4
    counted papi --isa x86_avx2 x86_sse x86_scalar --data-type f64 -- f64x1:100 f64x2:200 f64x4:300
    totals_are 3400 40800 "bytes-estimated partial"
    is_clean_run
    says "through PAPI"
}

@test "8 counters hold all kinds of FLOP in one run, by sharing as few as they must" {
    fake_cpu icx 8
    counted papi -- "${DOUBLES[@]:1}" "${SINGLES[@]:1}"
    totals_are $((DOUBLE_FLOPS + SINGLE_FLOPS - 400)) $((DOUBLE_BYTES + SINGLE_BYTES - 3600)) bytes-estimated
    is_clean_run
}

@test "a region without FLOPs still has bytes" {
    fake_cpu skx 8
    counted papi --isa x86_avx2 --data-type f64 -- f64x1:1000
    totals_are 0 96000
}

@test "4 counters bound the FLOPs of AVX-512 code, and drop no event" {
    fake_cpu skx 4
    for backend in papi perf; do
        counted "$backend" -- f64x8:1000000 f64x1:1000
        holds '.points[0].total_flops_range == [16002000, 32002000]'
        holds '.points[0] | has("flops_per_second_range") and (has("flops_per_second") | not)'
        holds '.points[0].quality - ["time-inflated"] == ["flops-range", "bytes-range"]'
        is_clean_run
    done
}

@test "events over the budget are dropped and named, and what they would give is missing" {
    fake_cpu snb 3
    for backend in papi perf; do
        counted "$backend" -- f64x4:1000 f64x1:1
        totals_are null "[$((3003 * 4)),$((3003 * 32))]" "bytes-range flops-missing"
        says "were dropped: SIMD_FP_256:"
        says "--merge-runs"
    done
    fake_cpu amd64_fam19h_zen3 2
    counted papi -- f64x4:1000
    totals_are 8000 null bytes-missing
    warns_once "LS_DISPATCH"
}

@test "the NMI watchdog's counter is found out" {
    fake_cpu skx 4
    export FAKE_PMU_WATCHDOG=1
    for backend in papi perf; do
        counted "$backend" --merge-runs --data-type f64 -- "${DOUBLES[@]}"
        totals_are "$DOUBLE_FLOPS" "$DOUBLE_BYTES"
        runs_were 2
    done
}

@test "--merge-runs runs once when all events fit" {
    fake_cpu icx 8
    profile --backend papi --merge-runs --data-type f64 -- sh -c 'echo >>log; "$0" once 0 f64x1:1' \
        "$PROGRAMS/counted"
    equal "$(wc -l <log):$(record .metadata.notes)" 1:
}

@test "--merge-runs fails when the threads differ between runs" {
    fake_cpu skx 4
    profile --backend papi --merge-runs -- sh -c 'echo >>log; "$0" threads $(wc -l <log) f64x1:1' \
        "$PROGRAMS/counted"
    equal "$status" 125
    says "the passes of --merge-runs differ: region 'a' has 1 call on rank 0, thread 3 of pass 2"
    [[ ! -e $RECORDS ]]
}

@test "a failed run of --merge-runs leaves the later runs' events missing" {
    fake_cpu skx 4
    profile --backend papi --merge-runs -- sh -c '"$0" once 0 f32x16:1000; exit 4' "$PROGRAMS/counted"
    equal "$status" 4
    holds 'point("a") | has("total_flops") | not'
    says "did not take place"
}

@test "multiplexed counts are scaled and flagged" {
    fake_cpu icx 8
    export FAKE_PMU_SHARED=1
    counted perf -- f64x4:1000
    totals_are 8000 96000 "bytes-estimated multiplexed"
    profile --backend papi -- "$PROGRAMS/counted_own_papi" once 0 f64x4:1000
    totals_are 8000 96000 "bytes-estimated multiplexed"
}

# 96,000 bytes are 1,500 lines.
@test "both optional metrics, on Intel" {
    for cpu in skx:4 icx:8 spr:8; do
        fake_cpu "${cpu%:*}" "${cpu#*:}"
        for backend in papi perf; do
            counted "$backend" --merge-runs --metrics cache-residency cache-line-utilization -- \
                f64x4:1000 l1:600 l2:300 l3:120
            equal "$(record '[.optional_metrics, (.points[0] | .optional_bytes, .optional_fractions)]')" \
                "$(jq -nc '[["cache-line-utilization", "cache-residency"],
                    {"cache-line-utilization": {"l1-miss": 38400},
                     "cache-residency": {l1: 57600, l2: 19200, l3: 11520, dram: 7680}},
                    {"cache-line-utilization": {value: 2.5},
                     "cache-residency": {l1: 0.6, l2: 0.2, l3: 0.12, dram: 0.08}}]')"
        done
    done
    says "cache-residency: l1 60.0%, l2 20.0%, l3 12.0%, dram 8.0%"
    says "cache-line-utilization: 250.0%"
}

@test "residency on AMD has L3 and DRAM together, and prefetches cannot make a share negative" {
    for cpu in amd64_fam17h_zen2 amd64_fam19h_zen3 amd64_fam19h_zen4 zen5 zen6; do
        fake_cpu "$cpu" 6
        [[ $cpu == amd64* ]] || export CARM_PMU=$cpu
        counted papi --merge-runs --isa x86_avx2 --data-type f64 --metrics cache-residency -- \
            f64x4:1000 l1:600 l2:900
        equal "$(record '.points[0].optional_fractions')" \
            '{"cache-residency":{"l1":0.6,"l2":0,"l3plus":0.4}}'
        runs_were 2
        counted papi --merge-runs --isa x86_avx2 --data-type f64 --metrics cache-residency -- \
            f64x4:1000 l1:600 l2:300
        holds '.points[0].optional_bytes."cache-residency".l3plus == 300 * 64'
    done
}

@test "a metric whose events are dropped is missing, not zero" {
    fake_cpu amd64_fam19h_zen3 6
    counted papi --isa x86 --data-type f64 --metrics cache-residency cache-line-utilization -- f64x1:1000 l1:100
    equal "$(record '[.optional_metrics, .points[0].optional_fractions]')" \
        '[["cache-line-utilization"],{"cache-line-utilization":{"value":3.75}}]'
    says "the metric cache-residency is missing"
    says "L2_PREFETCH_HIT_L3"
}

@test "FLOPs from instruction counts are flagged as an estimate" {
    fake_cpu hsw 4
    counted papi --isa x86_avx2 --data-type f32 -- f32x8:1000
    totals_are 8000 96000 "flops-estimated bytes-estimated partial"
    warns_once "this CPU has no FLOP events"
    counted papi -- f32x8:1000
    totals_are "[0,16000]" "[12000,96000]"
    counted papi -- f32x4:1000
    holds '.points[0].quality | any(. == "flops-missing")'
}

@test "residency on Neoverse comes with a warning, and no verdict rests on it" {
    fake_cpu arm_v2 8
    export CARM_PMU=arm_v2
    store_roofs
    counted papi --isa arm_neon --data-type f64 --metrics cache-residency -- f64x2:1000 l1:4
    totals_are 4000 48000 "bytes-estimated misses-low"
    warns_once "leave out prefetches"
    carm 0 report --format json
    json_is '.points[0] | [(.residency | keys), .verdict.is_bound]' '[["dram","l1","l2","l3"],true]'
}

@test "a kernel that does not pair Zen's FLOP counters is refused, whatever its version says" {
    fake_cpu amd64_fam17h_zen2 6
    setarch --uname-2.6 true || skip "the kernel cannot pose as an old one here"
    under=(setarch --uname-2.6 "${under[@]}")
    counted papi --isa x86_avx2 --data-type f64 -- f64x4:1000
    totals_are 8000 96000
    for backend in papi perf; do
        FAKE_PMU_UNPAIRED=1 profile --backend "$backend" -- "$PROGRAMS/counted" once 0 f64x4:1000
        equal "$status" 125
        says "use Linux 5.6 or later"
    done
}

@test "a count that passes 2^47 is right, though PAPI up to 7.0.0 cuts it to 48 bits" {
    [[ $(pkg-config --modversion papi) =~ ^([56]\.|7\.0\.0) ]] || skip "this PAPI does not cut counts"
    fake_cpu amd64_fam19h_zen3 6
    FAKE_PMU_CUTS=1 counted papi --isa x86_avx2 --data-type f64 -- "f64x4:$((3 << 43))"
    says "through PAPI"
    totals_are $((3 << 46)) $((96 * (3 << 43)))
}

@test "an --isa that the CPU has no event for is refused" {
    fake_cpu skl 4
    profile --backend perf --isa x86_avx512 -- touch ran
    equal "$status" 125
    says "has no FLOP event for that --isa"
    [[ ! -e ran ]]
}

@test "a CPU that PAPI does not know is counted through perf_event_open" {
    fake_cpu no_such_pmu 6
    export FAKE_CPU=zen5 CARM_PMU=zen5
    counted papi --merge-runs --data-type f64 --metrics cache-line-utilization -- "${DOUBLES[@]}" l1:600
    totals_are "$DOUBLE_FLOPS" "$DOUBLE_BYTES"
    holds '.points[0].optional_bytes."cache-line-utilization"."l1-miss" == 38400'
    says "Zen 5, through perf_event_open"
    export FAKE_CPU=spr
    for cpu in emr gnr; do
        CARM_PMU=$cpu counted papi --isa x86_avx512 --data-type f32 -- f32x16:1000
        totals_are 32000 192000
    done
    FAKE_CPU=srf CARM_PMU=srf counted papi --isa x86_sse --data-type f32 -- f32x4:1000
    totals_are 8000 48000
}

@test "PAPI's presets are the last resort" {
    fake_cpu skx 8
    CARM_PMU=presets counted papi --data-type f64 --isa x86_avx2 -- f64x4:1000
    totals_are 8000 96000
    holds '.points[0].counts | has("PAPI_DP_OPS")'
    warns_once "uses PAPI's presets"
    fake_cpu nhm 4
    profile --backend perf -- true
    equal "$status" 125
    says "nhm, has only PAPI's presets"
}

@test "counters that stay at zero give no zeros" {
    fake_cpu icx 8
    counted papi --
    totals_are null null
    warns_once "stayed at zero"
}

every_name_encodes() {
    local pmu checked=0
    for pmu in "${@:2}"; do
        # shellcheck disable=SC2086
        LIBPFM_FORCE_PMU=$pmu $1
        ((++checked))
    done
    ((checked >= 5))
}

@test "every event name of this architecture's recipes encodes to its code" {
    mapfile -t pmus < <("$PROGRAMS/recipe_names" --list)
    every_name_encodes "$PROGRAMS/recipe_names" "${pmus[@]}"
}

@test "and so does every name of the Arm recipes" {
    libraries=$BUILD/arm-libpfm/usr/lib/aarch64-linux-gnu
    [[ -e $libraries/libpfm.so.4 ]] || skip "scripts/fetch-arm-libpfm has not fetched the arm64 libpfm4"
    needs_program aarch64-linux-gnu-gcc
    needs_program qemu-aarch64
    top=$BATS_TEST_DIRNAME/../..
    aarch64-linux-gnu-gcc -D_GNU_SOURCE -I "$top" -idirafter /usr/include -o names \
        "$top"/test/e2e/programs/recipe_names.c "$top"/common/counters/recipe*.c "$libraries/libpfm.so.4"
    export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu QEMU_SET_ENV=LD_LIBRARY_PATH=$libraries
    every_name_encodes "qemu-aarch64 ./names" arm_n1 arm_n2 arm_v1 arm_v2 arm_a64fx
}

@test "a real PMU counts a known kernel's FLOPs within 2%" {
    has_real_pmu || skip "this machine has no PMU that counts FLOPs"
    for backend in papi perf; do
        profile --backend "$backend" --data-type f64 --merge-runs --aggregation global -- \
            "$PROGRAMS/regions" simple 500000000
        holds '(.points[0].total_flops / 5e8 - 1 | fabs) < 0.02'
    done
}
