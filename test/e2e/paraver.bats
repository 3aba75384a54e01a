#!/usr/bin/env bats
# What carm paraver makes of sound files. test/e2e/paraver.bash works out the fixture's bursts.
# shellcheck disable=SC2154
load helpers
load paraver

TOTALS='[.duration_ns, .threads, .bursts, .total_flops, .total_bytes]'
FIXTURE_TOTALS='[8000000,3,6,331004000,144008000]'
SCALAR=FP_ARITH_INST_RETIRED:SCALAR_DOUBLE

@test "totals are those of every burst, from a plain, gzipped or Windows trace" {
    copy_fixture
    summary solver.prv --min-ai 5
    reports "$TOTALS" "$FIXTURE_TOTALS"
    reports '[.quality, .warnings, .assumed_access_bytes]' '[["bytes-estimated"],[],null]'
    equal "$stderr" ""
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' solver.{prv,pcf,row}
    gzip solver.prv
    summary solver.prv.gz
    reports "$TOTALS" "$FIXTURE_TOTALS"
    equal "$stderr" ""
}

@test "every form of the header gives its duration and threads" {
    write_trace "PAPI_FP_OPS PAPI_LST_INS" 1:6:2:1
    while read -r header expected; do
        sed -i "1s|).*|):$header|" t.prv
        summary t.prv --min-duration-us 0
        reports '[.duration_ns, .threads, (.selected.time_s * 1e9 | round)]' "$expected"
    done <<'END'
1:0:1:1(1:1) [1000,1,1000]
1_us:4:1:2(3:1,2:4),0 [1000,5,1000]
1_ms:2(48,48):2:1(1:1):2(2:2,2:2) [1000000,5,1000000]
1_ns:1(2):2:1(1:1),1(2:1),14 [1,3,1]
1_ns:1(2):2:1(1:1),3:1(2:1),3 [1,3,1]
1_ns:1(2):1:1(1:1): [1,1,1]
END
}

@test "a line may be longer than any buffer" {
    write_trace "PAPI_FP_OPS PAPI_LST_INS" "$(printf '9:1:%.0s' {1..100000})1:6:2:1"
    summary t.prv
    reports '[.total_flops, .total_bytes]' '[6,8]'
}

@test "each Intel counter has its weight and width" {
    while read -r name expected; do
        write_trace "FP_ARITH_INST_RETIRED:$name MEM_INST_RETIRED:ALL" 1:10:2:1
        summary t.prv --isa x86_sse --data-type f32
        reports '[.total_flops, .total_bytes]' "$expected"
    done <<'END'
SCALAR_DOUBLE [10,8]
SCALAR_SINGLE [10,4]
128B_PACKED_DOUBLE [20,16]
128B_PACKED_SINGLE [40,16]
256B_PACKED_DOUBLE [40,32]
256B_PACKED_SINGLE [80,32]
512B_PACKED_DOUBLE [80,64]
512B_PACKED_SINGLE [160,64]
END
}

@test "AMD counters take their width from --isa and --data-type, and say so" {
    write_trace "RETIRED_SSE_AVX_FLOPS:ANY LS_DISPATCH:LD_DISPATCH LS_DISPATCH:STORE_DISPATCH" \
        1:700:2:30:3:10 1:0:2:60:3:0
    for case in 8: "4:--data-type f32" "32:--isa x86_avx2" "34:--isa x86 x86_avx512 --data-type f32"; do
        # shellcheck disable=SC2086
        summary ${case#*:} t.prv
        reports '[.total_flops, .total_bytes / 100, .assumed_access_bytes, .quality]' \
            "[700,${case%:*},${case%:*},[\"bytes-estimated\"]]"
    done
    paraver t.prv
    [[ $output == *"800 (assuming 8 for each access"* ]]
    write_trace "$(echo RETIRED_SSE_AVX_OPERATIONS:{DP,SP}_{MULT_ADD,ADD_SUB,MULT,DIV}_FLOPS) PAPI_LST_INS" \
        1:1:2:2:3:4:4:8:5:16:6:32:7:64:8:128:9:1
    summary t.prv
    reports .total_flops 255
}

@test "counters of the same thing are not added up" {
    write_trace "PAPI_FP_OPS PAPI_DP_OPS PAPI_SP_OPS PAPI_LST_INS PAPI_LD_INS PAPI_SR_INS" \
        1:500:2:20:3:3:4:900:5:7:6:2
    summary t.prv
    reports '[.total_flops, .total_bytes]' '[23,72]'
    write_trace "PAPI_DP_OPS $SCALAR PAPI_LD_INS PAPI_LST_INS" 1:500:2:20:3:6:4:8
    summary t.prv --export
    reports '[.total_flops, .total_bytes, .quality]' '[20,64,["bytes-estimated"]]'
    column_is ldst_percent 4 75.000000
}

@test "a type's number counts only where the .pcf gives it no name" {
    write_trace "" 42000102:5:42000060:2
    printf '7 42000102 Floating point operations\n7 42000060 Loads and stores\n' >>t.pcf
    summary t.prv
    reports '[.total_flops, .total_bytes]' '[5,16]'
    sed -i 's/Floating point operations/PAPI_TOT_INS/' t.pcf
    paraver t.prv
    fails_with "no floating-point (FP) counters"
}

@test "a counter outside the active set is unknown, and its start mark ends the gap" {
    write_trace "PAPI_FP_OPS PAPI_LST_INS PAPI_TOT_INS" 41999999:1:1:0:2:0 1:4000000:2:1:41999999:2:3:0 \
        3:99 3:99:41999999:1:1:0:2:0 1:6000000:2:1
    summary t.prv --export
    reports '[.bursts, .plotted, .counter_set_events]' '[4,2,3]'
    column_is gflops 3 "1000000.00 1000000.00 2000000.00 1000000.00"
    column_is gflops 4 "0.000000 4.000000 0.000000 6.000000"
}

@test "the start mark of a counter that is not used ends no burst" {
    write_trace "PAPI_DP_OPS PAPI_FP_OPS PAPI_LST_INS" 41999999:1:1:1000000:3:1 41999999:2:2:0 1:4000000:2:9:3:1
    summary t.prv --export
    column_is gflops 4 "1.000000 2.000000"
}

@test "the filters include their bounds" {
    copy_fixture
    while read -r kept options; do
        # shellcheck disable=SC2086
        summary solver.prv $options
        reports '[.plotted, .selected.bursts]' "[5,$kept]"
    done <<'END'
4
5 --min-duration-us 40
4 --min-duration-us 40.001
3 --min-ai 0.25
2 --min-ai 0.2500000001
2 --from 0.001 --to 0.003
1 --from 0.001000001 --to 0.003
1 --from 0.001 --to 0.002999999
END
}

@test "a window labels the bursts, and hides those without a legend entry" {
    copy_fixture
    summary solver.prv --window-csv phases.csv --min-duration-us 0
    reports '[.plotted, (.by_label[] | [.label, .bursts, .flops])]' \
        '[4,["outside",1,160000000],["assemble",1,1000000],["solve, \"inner\"",2,170000000]]'
    summary solver.prv --window-csv phases.csv --use-semantic-window --export
    reports .selected.bursts 3
    column_is gflops 4 "1.00 80.00 0.00 5.00 0.10 0.00 0.00"
}

@test "exports hold every burst, without gaps, in the window's form" {
    copy_fixture
    store_roofs test x86 f64 1 64 32 24 16 10
    paraver solver.prv --window-csv phases.csv --export --min-ai 100
    equal "$status$stderr" 0
    column_is ai 1 "1.1.1 1.1.1 1.1.1 1.2.2 1.2.2 1.2.2 1.2.2"
    column_is ai 2 "0.00 1000.00 3000.00 0.00 2000.00 2040.00 6000.00"
    column_is ai 3 "1000.00 2000.00 5000.00 2000.00 40.00 3960.00 2000.00"
    column_is ai 4 "0.12 10.00 2.00 0.25 0.50 0.00 0.00"
    column_is gflops 4 "1.00 80.00 32.00 5.00 0.10 0.00 0.00"
    column_is ldst_percent 4 "75.00 100.00 60.00 0.01 50.00 0.00 0.00"
    # The third burst is on L3's roof and at L1's ridge, so it is below neither.
    column_is roofs 4 "4.00 6.00 2.00 2.00 4.00 0.00 0.00"
    column_is roofline_region 4 "1.00 3.00 2.00 1.00 1.00 1.00 0.00"
    column_is rel_l2 4 "0.33 1.00 0.67 0.83 0.01 0.00 0.00"
    column_is rel_dram 4 "0.80 1.00 1.00 1.00 0.02 0.00 0.00"
    prefix=/runs/a:b/solver.prv:Microseconds:window_in
    header_is gflops "${prefix}_null_gradient_mode:0.000000:80.000000"
    header_is rel_l1 "${prefix}_null_gradient_mode:0.000000:1.000000"
    header_is roofs "${prefix}_code_mode:1.000000:6.000000"
    header_is roofline_region "${prefix}_code_mode:1.000000:3.000000"
    equal "$(paste -sd '|' carm_roofs.legend.csv)" '1 "L1",0,255,0|2 "L2",0,0,255|3 "L3",255,165,0|4 "DRAM",255,0,0|5 "No Floating Point Operations Found",75,0,130|6 "Above L1",255,192,203'
    equal "$(paste -sd '|' carm_roofline_region.legend.csv)" \
        '1 "Memory Bound",0,0,255|2 "Mixed",128,0,128|3 "Compute Bound",255,0,0'
    equal "$(sed -n '/^PARAVER/,$p' <<<"$output")" "$(
        for file in "$(pwd -P)"/carm_{gflops,ai,ldst_percent,roofs,roofline_region,rel_{l1,l2,l3,dram}}.csv; do
            printf 'PARAVER_PROTOCOL open_csv %s\n%s\n' "$file" "$file"
        done
    )"
}

@test "an export reads back as a window" {
    copy_fixture
    store_roofs test x86 f64 1 64 32 24 0 10
    summary solver.prv --export
    reports '.exports | length' 8
    [[ ! -e carm_rel_l3.csv ]]
    header_is ai "$(pwd -P)/solver.prv:Nanoseconds:window_in_null_gradient_mode:0.000000:10.000000"
    summary solver.prv --window-csv carm_roofs.csv
    reports '[.warnings, (.by_label[] | [.label, .bursts])]' '[[],["L2",2],["DRAM",1],["Above L1",1]]'
}

@test "rounded times match their bursts, and are exported without gaps" {
    write_trace "PAPI_FP_OPS PAPI_LST_INS" 1:8:2:1 1:16:2:1 1:24:2:1
    sed -i 's/3_ms/3000_ns/; s/:1:1:8:/:1006:1:8:/; s/:2:1:16:/:2004:1:16:/; s/:3:1:24:/:3000:1:24:/' t.prv
    printf '#0:CSV:RUNAPP:t.prv\n1.1.1\t0.00\t1.01\t0.00\n1.1.1\t1.01\t0.50\t1.00\n' >w.csv
    summary t.prv --window-csv w.csv --use-semantic-window --export
    column_is ai 2 "0.00 1.01 2.00"
    column_is ai 3 "1.01 0.99 1.00"
    column_is ai 4 "0.00 2.00 0.00"
}

@test "values that the window's decimals round to 0 get a warning" {
    write_trace "PAPI_FP_OPS PAPI_LST_INS" 1:1000000:2:50000000 1:1000000:2:1
    printf '#0:CSV:RUNAPP:t.prv\n1.1.1\t0.00\t2000.00\t1.00\n' >w.csv
    summary t.prv --window-csv w.csv --export
    reports '[.warnings[] | scan("carm_.* as 0")]' '["carm_ai.csv shows 1 small values as 0"]'
}

@test "the roof has the trace's precision, the fewest threads and the highest peak, unless flags choose" {
    copy_fixture
    store_roofs b x86 f64 1 1 1 1 1 1
    store_roofs a x86 f64 1 2 1 1 1 1
    store_roofs a x86_avx2 f64 1 3 1 1 1 1
    store_roofs a x86_sse f64 1 2.5 1 1 1 1
    store_roofs a x86 f64 4 40 1 1 1 1
    store_roofs a x86 f32 1 5 1 1 1 1
    mv data/carm results
    touch results/README
    while read -r peak options; do
        # shellcheck disable=SC2086
        summary solver.prv --results-dir results $options
        reports '[.roof.peak_gflops, .warnings]' "[$peak,[]]"
    done <<'END'
3
1 --machine-name b
2 --isa x86
5 --data-type f32
10 --threads 4 --normalize-by-threads
END
    # 3 instructions of 4 single lanes outweigh 11 scalar doubles, but not 13.
    for case in 11:5 13:3; do
        write_trace "FP_ARITH_INST_RETIRED:SCALAR_DOUBLE FP_ARITH_INST_RETIRED:128B_PACKED_SINGLE" "1:${case%:*}:2:3"
        summary t.prv --results-dir results
        reports .roof.peak_gflops "${case#*:}"
    done
    write_trace "PAPI_DP_OPS PAPI_SP_OPS" 1:1:2:2
    summary t.prv --results-dir results --machine-name b
    says "no roof of the trace's precision, so its x86 f64 roof is used"
    summary solver.prv --results-dir results --threads 4
    says "the roof is that of 4 threads"
    summary solver.prv --results-dir results --isa arm
    says "no roof of that --isa"
    paraver solver.prv --results-dir results --machine-name c
    fails_with "no roof of a machine 'c'"
    paraver solver.prv --results-dir nowhere
    fails_with "cannot read the results folder nowhere"
}

@test "without a roof, the windows that need none are exported" {
    copy_fixture
    summary solver.prv --export
    says "there is no roof; run 'carm benchmark'"
    equal "$(echo carm_*)" "carm_ai.csv carm_gflops.csv carm_ldst_percent.csv"
}

@test "the table has each label's share, and its text cannot act on the terminal" {
    copy_fixture
    sed -i 's/assemble/a\x1b[2J\xff/' phases.legend.csv
    paraver solver.prv --window-csv phases.csv
    [[ $(tr -s ' ' <<<"$output") == *' 1 10.0% 0.125 1 8 a\x1b[2J\xff'* ]]
    summary solver.prv --window-csv phases.csv
    reports '.by_label[1].label' '"a\u001b[2J\\xff"'
}
