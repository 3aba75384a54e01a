#!/usr/bin/env bats
# Stored data is whole or says that it is not, wherever the storing was interrupted.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# bats file_tags=imports
load helpers

UNFINISHED=data/carm/.unfinished

# spool PROGRAM...: runs them under one carm env with no collector. The Nth leaves its file in N/.
spool() {
    sh -c 'eval "$("$0" env --machine-name test --app-name "" --aggregation region_merged)"
        for program; do
            $program
            while ls -d /tmp/carm-*/run-"$CARM_RUN_ID"-* >/dev/null 2>&1; do sleep 0.01; done
            mkdir "$((n += 1))"
            mv data/carm/.unfinished/*.spool "$n"
        done' "$CARM" "$@"
}

# The calls of each listed run, from its raw rows, which must be whole.
listed_calls() {
    local id
    for id in $(jq -r .metadata.run_id "$RECORDS" | sort -u); do
        "$CARM" report -v0 "$id" --aggregation thread --format json | jq '[.points[].calls] | add'
    done | sort | xargs
}

# survives_each_fault EXPECTED_CALLS: ends `carm import` at each step that changes a file, by a kill
# or a full disk, and then imports again.
survives_each_fault() {
    local fault n
    needs_program strace
    strace -o /dev/null true || skip "it needs ptrace"
    mkdir -p loose start
    cp -a data loose start
    for fault in {fdatasync,fsync,/^unlink}:signal=KILL {fdatasync,fsync}:error=ENOSPC; do
        for ((n = 1; ; n++)); do
            echo "$fault, call $n"
            rm -r data loose
            cp -a start/* .
            strace -fo calls -e "trace=${fault%:*}" -e "inject=$fault:when=$n" \
                "$CARM" import -v0 data/carm loose || true
            grep -qE 'INJECTED|SIGKILL' calls || break
            "$CARM" import -v0 data/carm loose
            equal "$(listed_calls)" "$1"
            equal "$(find data loose -name '*.spool' -o -name '*.journal' -o -name '*.jsonl.*.partial')" ""
        done
        ((n > 1))
    done
}

@test "a run is listed once and whole, wherever the import of its spool files ends" {
    # The run omits the program without regions, whose file is the last to be removed.
    cp /bin/true helper
    spool "$PROGRAMS/job brief" ./helper
    mkdir loose
    mv 1 loose/.unfinished
    mv 2/* loose
    mv loose/*.spool loose/ffffffffffffffff-0.spool
    survives_each_fault 1
}

@test "and so is the next run of one carm env, which has an id of its own" {
    spool "$PROGRAMS/job brief"{,,}
    "$CARM" import -v0 1
    mv {2,3}/* "$UNFINISHED"
    survives_each_fault "1 2"
}

@test "a run that was stored from some of its files is replaced by that of all" {
    spool "$PROGRAMS/job brief"{,}
    cp -r 1 copy
    "$CARM" import copy
    "$CARM" import 1 2
    equal "$(listed_calls)" 2
}

@test "a journal that is left over does not replace a record that has more" {
    touch go
    start_profile -- "$PROGRAMS/job" in_steps
    wait_until test -s went.0
    cp "$UNFINISHED"/*.journal .
    touch stop
    end_profile
    run -0 "$CARM" import ./*.journal
    has_records 1
    steps_are_whole 1
}

# is_damaged_when_cut RUN FILE LINES...: at each of these lengths, and whole at its own.
is_damaged_when_cut() {
    local lines
    cp "$2" whole
    for lines in "${@:3}"; do
        head -n "$lines" whole >"$2"
        run --separate-stderr -0 "$CARM" report "$1"
        says "damaged"
    done
    cp whole "$2"
    run --separate-stderr -0 "$CARM" report "$1"
    [[ $stderr != *damaged* ]]
}

@test "raw rows that are cut at the end of a line are called damaged" {
    scenario job brief
    id=$(record .metadata.run_id)
    rows=data/carm/test/runs/$id.jsonl
    # shellcheck disable=SC2046
    is_damaged_when_cut "$id" "$rows" $(seq 0 $(($(wc -l <"$rows") - 1)))
}

@test "so are those of version 1 that lack a rank or a part of a pass" {
    mkdir -p data/carm
    cp -r "$BATS_TEST_DIRNAME/../fixtures/released-b6579bd/results/guest" data/carm
    # Two ranks have a line and 6 rows each; and two passes a line and 3 rows each.
    is_damaged_when_cut 02a4afcd99e8637f data/carm/guest/runs/02a4afcd99e8637f.jsonl 5 8 9
    is_damaged_when_cut 8ca59f860eb84cc5 data/carm/guest/runs/8ca59f860eb84cc5.jsonl 5 6 8
}
