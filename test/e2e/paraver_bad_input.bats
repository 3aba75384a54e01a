#!/usr/bin/env bats
# What carm paraver makes of damaged, foreign and re-saved files.
# shellcheck disable=SC2016,SC2154
load helpers
load paraver

# resave WINDOW_EDIT LEGEND_EDIT: runs on the fixture's window and legend, edited by sed.
resave() {
    sed "$1" phases.csv >w.csv
    sed "$2" phases.legend.csv >w.legend.csv
    paraver solver.prv --window-csv w.csv --format json
}

@test "a missing trace or .pcf is named" {
    copy_fixture
    paraver other.prv
    fails_with "cannot read other.prv: No such file"
    paraver solver.pcf
    fails_with "a trace starts with '#Paraver'"
    rm solver.pcf
    paraver solver.prv
    fails_with "cannot read solver.pcf, which names the trace's counters"
}

@test "without FP counters there are no FLOPs, not zero" {
    write_trace "PAPI_TOT_INS PAPI_LST_INS" 1:5:2:3
    paraver t.prv --format json --export
    fails_with "t.prv has no floating-point (FP) counters; trace again"
    reports '[.threads, .total_flops, .total_bytes, .exports]' '[1,null,24,[]]'
}

@test "FLOP and memory counters in different sets give totals, but no intensity" {
    write_trace "PAPI_FP_OPS PAPI_LST_INS" 41999999:1:1:0 1:50:41999999:2:2:0 2:3
    summary t.prv --export
    says "are in different counter sets"
    reports '[.total_flops, .total_bytes, .plotted]' '[50,24,0]'
    equal "$(echo carm_*)" carm_gflops.csv
    write_trace "PAPI_FP_OPS" 1:50
    summary t.prv
    says "has no memory counters"
    reports '[.total_bytes, .quality]' '[null,["bytes-missing"]]'
}

@test "counts that are lower bounds are flagged" {
    write_trace "PAPI_FP_OPS PAPI_LD_INS" 1:5:2:3
    summary t.prv
    says "loads and stores are not both counted"
    reports .quality '["bytes-estimated","partial"]'
    write_trace "PAPI_DP_OPS PAPI_SP_OPS PAPI_LST_INS" 41999999:1:1:5:3:1:41999999:2:2:0 2:7:3:1
    summary t.prv
    says "the counter sets hold different FLOP counters"
    reports .quality '["bytes-estimated","partial"]'
    write_trace "PAPI_FP_OPS PAPI_LST_INS" 1:5:2:1 1:-3:2:1 1:18446744073709551613:2:1
    summary t.prv
    says "2 counter readings are negative"
    reports '[.total_flops, .quality]' '[5,["bytes-estimated","partial"]]'
}

@test "a truncated trace gives its whole bursts, flagged, and no exports" {
    copy_fixture
    # Inside the last number, where the line would still parse.
    head -c -3 solver.prv >part && mv part solver.prv
    paraver solver.prv --format json --export
    fails_with "solver.prv is truncated: it ends inside line 14"
    reports '[.total_flops, .quality, .exports]' '[171004000,["bytes-estimated","incomplete"],[]]'
    # Between two lines of one reading, the first of which must not pass for all of it.
    copy_fixture
    { head -n 9 solver.prv && printf 2:2:1; } >part && mv part solver.prv
    paraver solver.prv --format json
    reports '[.bursts, .total_flops]' '[1,1000000]'
    copy_fixture
    sed -i '13,$d' solver.prv
    summary solver.prv
    says "stop at 0.003 s of 0.008 s, so it may be truncated"
}

@test "a truncated or damaged gzip file says so" {
    copy_fixture
    for missing in 4 60; do
        gzip -c solver.prv | head -c -$missing >solver.prv.gz
        paraver solver.prv.gz
        fails_with "is truncated"
    done
    { gzip -c solver.prv | head -c -8 && printf 12345678; } >solver.prv.gz
    paraver solver.prv.gz
    fails_with "gzip data of solver.prv.gz is damaged"
}

@test "a damaged trace is refused with its line" {
    while IFS='|' read -r edit message; do
        copy_fixture
        sed -i "$edit" solver.prv
        paraver solver.prv
        fails_with "$message"
        equal "$output" ""
    done <<'END'
d|is empty or truncated
1i new format|'new format' is not supported
1s/_ns/_days/|line 1: the header is damaged
1s/:2(1:1,/:3(1:1,/|line 1: the header is damaged
7s/750000/75x000/|line 7: the record is damaged at column 64
7s/:1000000$//|line 7: the record is damaged
7s/^/\x00\x00/|line 7: the record is damaged
9s/^2:2:1:2:2/2:2:1:2:3/|line 9: the header declares no thread 1.2.3
12s/:3000000:/:900000:/|line 12: this thread's time runs backwards
END
}

@test "absurd sizes in a header are refused, and large ones cost no memory" {
    write_trace "PAPI_FP_OPS PAPI_LST_INS" 1:6:2:1
    ulimit -v 200000
    for header in '1:0:1:1(4000000000:1)' '1:0:1:2(16000000:1,16000000:1)' '1:0:99999999999:1(1:1)' \
        '1:0:1:4294967297(1:1)' '1:99999999999:1:1(1:1)' '1:0:1:1(1:1),99999999999' \
        '99999999999999999999999_ns:0:1:1(1:1)' '9999999999999999_ms:0:1:1(1:1)'; do
        sed -i "1s|).*|):$header|" t.prv
        paraver t.prv
        fails_with "the header claims an absurd size"
    done
    sed -i '1s|).*|):1:0:1:1(16000000:1)|' t.prv
    summary t.prv
    reports .threads 16000000
}

@test "a foreign .row file is only a warning" {
    copy_fixture
    sed -i 's/THREAD SIZE 3/THREAD SIZE 99999999999/' solver.row
    summary solver.prv
    says "solver.row, line 4: the trace has 3 threads"
}

@test "a window of another trace is refused, and the totals still show" {
    copy_fixture
    resave 's/^1.2.2/1.3.1/' ''
    fails_with "line 5: solver.prv has no thread 1.3.1, so this is a window of another trace"
    reports .bursts 6
    resave 's/5960.00/5960.02/' ''
    fails_with "w.csv runs to 0.00800002 s and solver.prv only to 0.008 s, so it is a window of another"
    resave 's/solver.prv/other.prv/' ''
    says "w.csv names another trace, other.prv"
}

@test "re-saved windows and legends read as the clean ones do" {
    copy_fixture
    resave '' ''
    reports '.by_label | length' 3
    clean=$output
    while IFS='|' read -r window legend; do
        resave "$window" "$legend"
        equal "$status $output" "0 $clean"
    done <<'END'
s/$/\r/|s/$/\r/
1s/^/\xef\xbb\xbf/|1s/^/\xef\xbb\xbf/
s/\.00/,00/g|s/\.00/,00/g
1d|s/" /",/
1!s/\.00/,00/g; s/\t/;/g; 1s/$/;;;/|$G
s/\t/,/g|1!G;h;$!d
s/[^\t]*/"&"/g|1i # comment
1!s/\.00//g; s/Microseconds/MICROSECONDS/|s/\.000000//g
2{h;d};$G|s/"/""/g; s/^.*"" [0-9]*/" & "/
s/Microseconds.*//|
1i Phases of 2026-03-02;;;|1i sep=,
1a Thread;Start;Duration;Value|1i Legend of run 7
|s/200$/200.0/; s/,255$/,2.55E+02/
END
}

@test "ambiguous and broken windows and legends say why" {
    copy_fixture
    while IFS='|' read -r window legend message; do
        resave "$window" "$legend"
        fails_with "$message"
    done <<'END'
1d; /5000.00/d; /5960/d||has no header and does not end with the trace, so its time unit is ambiguous
1!s/\.00//g; s/1000/1,000/||w.csv, line 2: the comma may mark decimals or thousands
3s/1000.00/1,000.00/||w.csv, line 3: cannot read '1,000.00
3s/1000.00/1000,00/||line 3: the file has numbers with points and with commas
$s/\t0.00$//||w.csv, line 7: cannot read ''
2,$d||w.csv has no rows
2s/^1/l/||w.csv, line 2: cannot read 'l.1.1
$a Total||w.csv, line 8: cannot read 'Total'
|1s/^0/O/|w.legend.csv, line 1: cannot read
|s/128/0.5/|w.legend.csv, line 2: cannot read
s/Microseconds/Hours/||the time unit 'Hours' is unknown
s/code_mode/function_mode/||the mode 'window_in_function_mode' is not supported
1h; $G||line 8: a second window starts here
s/./&\x00/g||UTF-16
|s/255,64/256,64/|w.legend.csv, line 3: cannot read
|s/^1.000000/1,000/|w.legend.csv, line 2: the comma in the code may mark decimals or thousands
|s/^1.000000/1-2/|has two entries for code 2
END
    head -c -2 phases.csv >w.csv
    paraver solver.prv --window-csv w.csv
    fails_with "w.csv, line 7: the file is truncated inside a number"
}

@test "a window of codes without its legend hides nothing" {
    copy_fixture
    rm phases.legend.csv
    summary solver.prv --window-csv phases.csv
    says "the legend phases.legend.csv is missing"
    reports .plotted 5
}

@test "a failed export names the file, and leaves the old one whole" {
    copy_fixture
    echo old >carm_gflops.csv
    run bash -c 'trap "" XFSZ; ulimit -f 0; "$0" paraver solver.prv --export 2>&1' "$CARM"
    equal "$status" 1
    [[ $output == *"cannot write $(pwd -P)/carm_gflops.csv: File too large"* && $output != *PARAVER_PROTOCOL* ]]
    equal "$(echo carm_*) $(<carm_gflops.csv)" "carm_gflops.csv old"
}

@test "a path cannot add lines to the protocol" {
    mkdir $'a\nb' && cd $'a\nb'
    copy_fixture
    paraver solver.prv --export
    fails_with "a path with a line break"
}

@test "usage errors exit with 2" {
    for words in "" "a.prv b.prv" "a.prv --format xml" "a.prv --min-ai 1,5" "a.prv --from 2 --to 1" \
        "a.prv --use-semantic-window"; do
        # shellcheck disable=SC2086
        paraver $words
        equal "$status" 2
    done
}
