#!/usr/bin/env bats
# Traces that Extrae wrote, and a synthetic one, against an independent script's values. They are
# not part of the project: CARM_PARAVER_SAMPLES names their folder.
# shellcheck disable=SC2154
load helpers
load paraver

LULESH=lulesh_7+1_with_uncores_sockets1+2.chop8

copy_samples() {
    local samples=${CARM_PARAVER_SAMPLES:-$BATS_TEST_DIRNAME/../../../shared/samples/paraver}
    [[ -d $samples ]] || skip "the sample traces are not in ../shared/samples/paraver"
    install -m 644 "$samples"/* .
}

# sample_is TRACE SHAPE RELABELLED LONG_BURSTS. Relabelling makes two counters that each trace has
# stand for FLOPs and loads.
sample_is() {
    copy_samples
    paraver "$1" --format json
    reports '[.duration_ns, .threads, .state_lines, .event_lines, .message_lines]' "$2"
    [[ $1 == bt.* ]] || fails_with "no floating-point (FP) counters"
    sed -i 's/PAPI_TOT_INS/FP_ARITH_INST_RETIRED:SCALAR_DOUBLE/; s/PAPI_TOT_CYC/MEM_INST_RETIRED:ALL_LOADS/' ./*.pcf
    summary "$1" --export
    reports '[.threads_with_bursts, .bursts, .total_flops, .total_bytes]' "$3"
    [[ $stderr != *truncated* ]]
    # Rows beyond the number of bursts are the blank ones that end a thread.
    equal "$(awk -F '\t' -v bursts="$(jq .bursts <<<"$output")" '
        NR > 1 { long += $3 >= 1e5; ends_blank[$1] = $3 >= 1e5 && $4 == 0 }
        END { if (NR - 1 > bursts) for (thread in ends_blank) long -= ends_blank[thread]; print long }
    ' carm_gflops.csv)" "$4"
}

# values_near NAME TOLERANCE VALUE...
values_near() {
    paste <(tail -n +2 "carm_$1.csv" | cut -f 4) <(printf '%s\n' "${@:3}") |
        awk -v tolerance="$2" 'NF != 2 || ($1 - $2) ^ 2 > tolerance ^ 2 { print; bad = 1 } END { exit bad }'
}

@test "sample bt.B: six rotating counter sets" {
    sample_is bt.B.models.prv '[185375938648,1,6,4142,0]' '[1,4118,1014316074632,4884611255352]' 3927
}

@test "sample bt.B as it is has FLOPs and loads, but never together" {
    copy_samples
    summary bt.B.models.prv
    says "different counter sets"
    reports '[.total_flops, .bursts_with_flops, .total_bytes, .bursts_with_bytes, .plotted, .counter_set_events]' \
        '[48381568303,683,773455274352,693,0,224]'
    for case in SR:59511363592 LD:37170545702; do
        copy_samples
        sed -i "s/PAPI_${case%:*}_INS/ANOTHER_COUNTER/" bt.B.models.pcf
        summary bt.B.models.prv
        reports '.total_bytes / 8' "${case#*:}"
    done
}

@test "sample epoch: gzip and MPI" {
    sample_is epoch_2proc.prv.gz '[11528373565,2,6985,8147,1156]' '[2,6983,88217879189,377163340360]' 323
}

@test "sample lulesh: two applications, cut" {
    sample_is "$LULESH.prv" '[567453952,20,1704,2640,160]' '[8,1712,45602214075,140594117624]' 220
    says "this is a cut trace"
}

@test "sample synthetic: totals and every burst's exports" {
    copy_samples
    store_roofs test x86_avx512 f64 1 100 100 50 25 12.5
    summary synthetic.prv --window-csv regions_synthetic.csv --export
    reports '[.duration_ns, .threads, .bursts, .total_flops, .total_bytes, .bursts_with_flops, .selected.bursts]' \
        '[10000000,3,12,587120000,362160000,6,5]'
    column_is ai 1 "1.1.1 1.1.1 1.1.1 1.1.1 1.1.2 1.1.2 1.1.2 1.1.2 1.2.1 1.2.1 1.2.1 1.2.1"
    column_is ai 2 "$(printf '%s.00\n' 0 1000 3000 7000 0 1000 5000 5050 0 2000 6000 8000 | xargs)"
    column_is ai 3 "$(printf '%s.00\n' 1000 2000 4000 3000 1000 4000 50 4950 2000 4000 2000 2000 | xargs)"
    column_is ldst_percent 4 "0.00 66.70 80.00 0.00 0.00 80.00 100.00 0.00 75.00 0.00 50.00 0.00"
    values_near roofs 0 0 4 6 0 0 2 4 0 1 0 3 0
    values_near roofline_region 0 1 1 3 1 1 1 1 1 1 1 2 1
    values_near gflops 0 0 1 120 0 0 3.25 2.4 0 6 0 40 0
    # Without the window's two decimals to copy, exports have six.
    summary synthetic.prv --export
    values_near ai 1e-6 0 0.0833333 10 0 0 0.1 0.75 0 0.09375 0 2.5 0
    values_near rel_l1 0 0 0.12 1 0 0 0.325 0.032 0 0.64 0 0.4 0
}

@test "sample synthetic: every burst's window value, FLOPs and bytes" {
    copy_samples
    printf '%s "%s" 0,0,0\n' 0 0 1 1 2 2 3 3 >regions_synthetic.legend.csv
    # Each FLOP burst, by its start; two start at 1000 us.
    while read -r start expected; do
        summary synthetic.prv --window-csv regions_synthetic.csv --min-duration-us 0 --from "$start" --to "$start"
        reports '[.by_label[] | (.label | tonumber), .flops, .bytes]' "$expected"
    done <<'END'
0 [1,12000000,128000000]
0.001 [1,2000000,24000000,2,13000000,130000000]
0.003 [2,480000000,48000000]
0.005 [3,120000,160000]
0.006 [3,80000000,32000000]
END
    # The other six bursts have value 0, so masking blanks their region.
    store_roofs test x86_avx512 f64 1 100 100 50 25 12.5
    summary synthetic.prv --window-csv regions_synthetic.csv --use-semantic-window --export
    values_near roofline_region 0 0 1 3 0 0 1 1 0 1 0 2 0
}
