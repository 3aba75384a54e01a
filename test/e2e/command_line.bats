#!/usr/bin/env bats
# carm's options, messages and exit statuses.
# shellcheck disable=SC2016,SC2154
load helpers

@test "--version and --help answer on stdout" {
    run --separate-stderr -0 "$CARM" --version
    [[ $output =~ ^carm\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    run --separate-stderr -0 "$CARM"
    [[ $output == *profile* ]]
    run --separate-stderr -0 "$CARM" profile --help
    for option in backend aggregation merge-runs app-name machine-name output-dir keep-artifacts \
        collector verbose; do
        [[ $output == *"--$option"* ]]
    done
}

@test "an abbreviated or misspelt option is refused, and the likely one named" {
    run --separate-stderr -2 "$CARM" profile --agg rank -- true
    says "did you mean --aggregation?"
    run --separate-stderr -2 "$CARM" profile --ouput-dir=x -- true
    says "did you mean --output-dir?"
    run --separate-stderr -2 "$CARM" profil
    says "did you mean profile?"
}

@test "bad values are usage errors that name the choices, and nothing runs" {
    run --separate-stderr -2 "$CARM" profile --aggregation regions -- touch ran
    says "global, rank, thread, region_merged, region_per_thread"
    run --separate-stderr -2 "$CARM" profile --verbose 9 -- touch ran
    run --separate-stderr -2 "$CARM" profile --app-name -- touch ran
    says "--app-name needs a value"
    run --separate-stderr -2 "$CARM" profile --merge-runs=yes -- touch ran
    run --separate-stderr -2 "$CARM" profile --machine-name ../outside -- touch ran
    run --separate-stderr -2 "$CARM" profile --
    says "no command"
    [[ ! -e ran ]]
}

@test "the summary line has carm-roofline's form, and a table follows" {
    needs_engine
    run --separate-stderr -0 "$CARM" profile -- "$EXAMPLES/triad" 1000 100
    equal "$output" "expected: 200000 FLOPs, 2400000 bytes"
    grep -qE '^  triad: AI=0\.08[0-9] FLOP/Byte, [0-9]+\.[0-9]{3} GFLOP/s, [0-9.]+ GB/s, [0-9]+\.[0-9]{3}s' \
        <<<"$stderr"
    grep -qE '^  triad .* 100\.0% ' <<<"$stderr"
    says "backend dbi"
}

@test "the table puts the slowest region first" {
    profile -- sh -c '"$0" nested; "$0" sleep_for 200' "$PROGRAMS/regions"
    equal "$(grep -A1 '^  Region' <<<"$stderr" | awk 'NR == 2 { print $1 }')" a
}

@test "--verbose sets how much is said" {
    profile --verbose 0 -- "$PROGRAMS/regions" left_open
    equal "$stderr" ""
    profile --verbose=1 -- "$PROGRAMS/regions" left_open
    equal "$(grep -vc warning <<<"$stderr")" 0
    profile -v2 -- "$PROGRAMS/regions" simple
    says "a: AI="
    [[ $stderr != *"stored in"* ]]
    profile -v -- "$PROGRAMS/regions" simple
    says "debug: LD_PRELOAD="
}

@test "the application is named by carm-roofline's rule" {
    run -0 "$CARM" profile --machine-name test -- env -u NOTHING "$PROGRAMS/regions" simple
    equal "$(record '[.metadata.name, .points[0].label]')" '["regions","regions"]'
    equal "$(record .metadata.command)" "env -u NOTHING $PROGRAMS/regions simple"
    run -0 "$CARM" profile --machine-name test --app-name '' "$PROGRAMS/regions" simple
    equal "$(record '.points[0].label')" global
}

@test "stdin and stdout are the program's, and arguments pass verbatim" {
    profile -- sh -c 'cat; printf "[%s]" "$@"' sh 'a b' '' '--help' '$x' <<<"input"
    equal "$output" $'input\n[a b][][--help][$x]'
}

@test "a command that cannot run ends as it does in a shell" {
    run --separate-stderr -127 "$CARM" profile -- no-such-program
    says "command not found: no-such-program"
    cp "$PROGRAMS/regions" app
    run --separate-stderr -127 "$CARM" profile -- app
    says "write ./app"
    chmod -x app
    run --separate-stderr -126 "$CARM" profile -- ./app
    says "chmod +x"
    nothing_is_stored
}

@test "a command that measures nothing keeps its status, and the user learns why" {
    run --separate-stderr -7 "$CARM" profile -- sh -c 'exit 7'
    says "nothing was measured"
    says "must start a program"
    nothing_is_stored
}

@test "a static binary gets its time, and the user learns what is missing, also behind a shell" {
    start=$EPOCHREALTIME
    profile -- "$PROGRAMS/header_only_static"
    equal "$output" 1001
    warns_once "header_only_static is statically linked"
    says "link it without -static"
    holds ".points[0] | .runtime_s > 0 and .runtime_s < $EPOCHREALTIME - $start"
    holds '.points[0] | .total_flops == null and (.quality | index("flops-missing") != null)'
    profile --merge-runs -- sh -c "true; $PROGRAMS/header_only_static; exit 3"
    equal "$status" 3
    says "header_only_static is statically linked"
    has_records 2
}

@test "a static libpapi is named as the cause" {
    PAPI_EVENTS=no-such-event profile -- "$PROGRAMS/regions_static_papi" simple
    says "PAPI measured the regions itself"
    says "-lpapi"
    holds '[.points[].label] == ["total"]'
}

@test "regions that went to PAPI's own code make a run incomplete" {
    export PAPI_EVENTS=perf::TASK-CLOCK
    "$PROGRAMS/regions_static_papi" simple
    [[ -d papi_hl_output ]] || skip "PAPI cannot count here"
    rm -r papi_hl_output
    profile -- sh -c '"$0" simple; "$0"_static_papi simple' "$PROGRAMS/regions"
    warns_once "PAPI measured some regions itself"
    holds '.metadata.complete == false'
}

@test "the user's LD_PRELOAD and ASAN_OPTIONS are kept" {
    LD_PRELOAD=$PROGRAMS/plugin1.so ASAN_OPTIONS=detect_leaks=0 \
        profile -- sh -c 'grep -c plugin1.so /proc/$$/maps >/dev/null && echo "$ASAN_OPTIONS"'
    equal "$output" verify_asan_link_order=0:detect_leaks=0
}

@test "carm works from a folder with a space in its name" {
    mkdir "my tools"
    cp -r "$BUILD/bin" "$BUILD/lib" "my tools"
    CARM="$PWD/my tools/bin/carm" scenario regions simple
    flops_are a 1000
    # The link must outlive carm env, and is made only once.
    for _ in 1 2; do
        eval "$("my tools/bin/carm" env | grep '^export LD_PRELOAD=' | sed 's/export LD_PRELOAD/link/')"
        [[ $link == "$XDG_STATE_HOME"/* && $link -ef "my tools/lib/libcarm_preload.so" ]]
    done
    XDG_STATE_HOME="$PWD/my state" CARM="$PWD/my tools/bin/carm" scenario regions simple
    flops_are a 1000
    rm "my tools/lib/libcarm_preload.so"
    run --separate-stderr -125 "my tools/bin/carm" profile -- true
    says "cannot find"
}

@test "the temporary folder goes, unless --keep-artifacts is given" {
    scenario regions simple
    equal "$(ls tmp)" ""
    profile --keep-artifacts -- "$PROGRAMS/regions" simple
    says "$(echo "$PWD"/tmp/carm-profile-*)"
    ls tmp/carm-profile-*/ledger-*
}

@test "a TMPDIR that is too long for a socket is no obstacle" {
    mkdir "$(printf 'x%.0s' {1..120})"
    TMPDIR=$(echo "$PWD"/xx*) scenario regions simple
    flops_are a 1000
}

@test "closed standard streams do no harm" {
    "$CARM" profile --machine-name test -- "$PROGRAMS/regions" simple <&- >&- 2>&-
    flops_are regions 1000
}

@test "--backend clock gives times, and no made-up counts" {
    profile --backend clock -- "$PROGRAMS/regions" sleep_for 100
    says "a: AI=n/a FLOP/Byte, n/a GFLOP/s, n/a GB/s"
    equal "$(record 'point("a").quality')" '["flops-missing","bytes-missing"]'
    holds 'point("a") | .runtime_s >= 0.1 and .calls == 1 and
        ([has("total_flops", "total_bytes", "arithmetic_intensity", "bandwidth")] | any | not)'
}

@test "--backend dynamorio is dbi" {
    needs_engine
    profile --backend dynamorio -- "$PROGRAMS/regions" simple
    equal "$(record .metadata.backend)" dbi
}

@test "a backend that was asked for and cannot work ends the command, and auto falls back" {
    needs_engine
    run -0 "$PROGRAMS/sandbox" without_code_cache /bin/true
    run --separate-stderr -125 "$PROGRAMS/sandbox" without_code_cache "$CARM" profile --backend dbi \
        -- sh -c '"$0" run_until_signalled 60000; touch finished' "$PROGRAMS/lifecycle"
    says "--backend dbi cannot work"
    says "--backend clock"
    [[ ! -e finished ]]
    nothing_is_stored
    run --separate-stderr -0 "$PROGRAMS/sandbox" without_code_cache "$CARM" profile -- \
        "$PROGRAMS/regions" simple
    says "backend clock"
    says "not dbi: executable memory"
}

@test "--merge-runs takes the counts from one run and the times from a second, native one" {
    needs_engine
    profile --merge-runs -- sh -c 'echo >>log; "$0" sleep_for $(($(wc -l <log) * 600 - 600))' \
        "$PROGRAMS/regions"
    equal "$status" 0
    equal "$(wc -l <log)" 2
    equal "$(wc -l <"$RECORDS")" 1
    holds '.metadata.notes == "merged from 2 runs" and
        (point("a") | .total_flops == 1000 and .calls == 1 and .runtime_s >= 0.6)'
}

@test "--merge-runs gives both runs the same input file" {
    needs_engine
    echo 123 >input
    profile --merge-runs -- "$PROGRAMS/regions" flops_from_input <input
    equal "$status" 0
    flops_are a 123
}

@test "--merge-runs fails clearly when the runs differ, and keeps their rows" {
    needs_engine
    profile --merge-runs -- "$PROGRAMS/regions" differs_each_run
    equal "$status" 125
    says "the passes of --merge-runs differ: region 'a'"
    says "a: AI="
    [[ ! -e $RECORDS ]]
    equal "$(jq -sc 'map(select(.type == "row") | [.pass, .calls])' data/carm/test/runs/*)" \
        '[[0,1],[1,2]]'
}

@test "--merge-runs does not repeat a command that failed, or one that ran natively" {
    profile --merge-runs -- sh -c 'echo >>log; "$0" fail 3' "$PROGRAMS/lifecycle"
    equal "$status" 3
    flops_are a 1000
    profile --merge-runs --backend clock -- sh -c 'echo >>log; "$0" simple' "$PROGRAMS/regions"
    equal "$(wc -l <log)" 2
}
