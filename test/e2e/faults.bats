#!/usr/bin/env bats
# Whatever happens to the job or the collector, no measurement is lost.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# bats file_tags=imports
load helpers

# The steps of the job up to its open region, as an incomplete record.
steps_are_cut_short() {
    flops_are before 1000
    flops_are during 100
    flops_are open 7
    is_incomplete open
    holds 'point("open").runtime_s > 0.25'
}

# start_detached [OPTION...]: the job in steps under carm env. Sets $program.
start_detached() {
    in_background sh -c 'eval "$("$0" env --machine-name test --app-name "" --aggregation region_merged)"
        exec "$1" in_steps' "$CARM" "$PROGRAMS/job"
    program=$job
}

@test "a time limit that signals the whole job leaves an incomplete record" {
    touch go
    start_profile -- "$PROGRAMS/job" in_steps
    wait_until test -s went.0
    # shellcheck disable=SC2046
    kill -TERM "$profiler" $(pgrep -P "$profiler")
    end_profile
    equal "$status" 143
    steps_are_cut_short
}

# bats test_tags=address
@test "SIGKILL for the whole job leaves a journal, which carm import stores" {
    touch go
    start_profile -- "$PROGRAMS/job" in_steps
    wait_until test -s went.0
    kill -STOP "$profiler"
    # shellcheck disable=SC2046
    kill -KILL $(pgrep -P "$profiler") "$profiler"
    end_profile
    nothing_is_stored
    profile -- true
    says "'carm import' stores"
    printf 'torn' | tee -a data/carm/.unfinished/*.journal
    run -0 "$CARM" import
    steps_are_cut_short
    run -0 "$CARM" import
    [[ $output == *"nothing to import"* ]]
}

@test "a service recovers unfinished runs at its start" {
    touch go
    start_collector
    start_profile -- "$PROGRAMS/job" in_steps
    wait_until test -s went.0
    kill -KILL "$collector" "$profiler" "$(<went.0)"
    end_profile
    start_collector
    wait_until has_records 1
    steps_are_cut_short
}

@test "a service stores the run of a killed carm profile when its program ends" {
    start_collector
    start_profile -- "$PROGRAMS/job" in_steps
    wait_until test -s ready.0
    kill -KILL "$profiler"
    end_profile
    touch stop
    wait_until has_records 1
    flops_are after 10
    holds '.metadata | .complete == false and (has("exit_status") | not)'
}

# No ledger file and no spool file can help here: one process has ended before the kill.
# bats test_tags=address,thread
@test "a service that is killed and restarted gives the same counts" {
    start_collector
    start_profile -- env -u CARM_LEDGER_DIR CARM_SPOOL_DIR= sh -c '"$0" brief; "$0" in_steps' "$PROGRAMS/job"
    wait_until test -s ready.0
    kill -KILL "$collector"
    touch go
    wait_until test -s went.0
    start_collector
    wait_until grep -q snapshot carmd.log
    touch stop
    end_profile
    flops_are a 1000
    steps_are_whole 1
    has_records 1
    nothing_is_unfinished
}

@test "a process sends everything again to a service that has lost its journal" {
    start_collector
    start_detached
    wait_until test -s ready.0
    kill -KILL "$collector"
    rm data/carm/.unfinished/*.journal
    start_collector
    wait_until grep -q opened carmd.log
    touch stop
    wait_until has_records 1
    steps_are_whole 1
}

@test "with the collector gone, the program spools its totals for carm import" {
    start_collector
    start_detached
    wait_until test -s ready.0
    kill -KILL "$collector"
    touch stop
    wait "$program"
    has_file 'data/carm/.unfinished/*.spool'
    run -0 "$CARM" import
    steps_are_whole 1
    nothing_is_unfinished
}

@test "a program that is killed while it has no collector has spooled all but its last second" {
    touch go
    start_detached
    wait_until test -s went.0
    kill -KILL "$program"
    run -0 "$CARM" import
    steps_are_cut_short
}

# bats test_tags=address
@test "a full disk damages no record, and the result is printed and can be stored later" {
    unshare --mount true || skip "it needs a mount namespace"
    mkdir data
    in_background unshare --mount sh -c 'mount -t tmpfs -o size=256k none data &&
        mount -t tmpfs none /var/tmp && touch mounted && exec sleep 120'
    wait_until test -e mounted
    under=(nsenter --target "$job" --mount --wd="$PWD")
    holder=$job
    disk=/proc/$holder/root$PWD/data
    RECORDS=$disk/carm/test/applications.jsonl
    scenario job brief
    cp "$RECORDS" before
    run ! dd if=/dev/zero of="$disk/filler" bs=4k
    touch stop
    profile -- "$PROGRAMS/job" in_steps 1
    equal "$status" 125
    says "after: AI="
    says "No space left on device"
    cmp <(head -n 1 "$RECORDS") before
    jq empty "$RECORDS"
    rm "$disk/filler"
    run -0 "${under[@]}" "$CARM" import
    steps_are_whole 1
    equal "$(find "$disk/carm/.unfinished" "$disk/carm/test" "/proc/$holder/root/var/tmp" -name '*.partial' -o -name '*.journal')" ""
}

@test "a record that fits the disk only in part is taken back" {
    scenario job brief
    head -c 1000000 /dev/zero | tr '\0' '\n' >>"$RECORDS"
    cp "$RECORDS" before
    under=(prlimit --fsize=$(($(stat -c %s before) + 100)))
    profile -- "$PROGRAMS/job" brief
    equal "$status" 125
    says "a: AI="
    cmp "$RECORDS" before
}

# bats test_tags=address
@test "carm import names what is wrong with a file, and keeps it" {
    sh -c 'eval "$("$0" env --machine-name test)"; "$1" brief' "$CARM" "$PROGRAMS/job"
    mv data/carm/.unfinished/*.spool good
    echo '{"points": []}' >text
    head -c -1 good >short
    { head -c -1 good && printf '\377'; } >changed
    for case in "text:not a spool file" "short:cut short" "changed:damaged" \
        "absent:No such file"; do
        run --separate-stderr -1 "$CARM" import "${case%%:*}"
        says "${case#*:}"
    done
    nothing_is_stored
    run -1 "$CARM" import text good
    flops_are job 1000
    [[ -e text && -e short && -e changed && ! -e good ]]
}

# bats test_tags=address
@test "a damaged journal gives what it can, flagged, and is kept" {
    start_collector
    start_detached
    wait_until test -s ready.0
    kill -KILL "$collector" "$program"
    printf '\001\0\0\0no checksum' | tee -a data/carm/.unfinished/*.journal
    run --separate-stderr -1 "$CARM" import
    says "journal is damaged"
    flops_are before 1000
    is_incomplete before
    grep -aq "no checksum" data/carm/.unfinished/*.damaged
}

@test "carm import leaves a run alone while it goes on" {
    start_collector
    start_detached
    wait_until test -s ready.0
    cp data/carm/.unfinished/*.journal copy.journal
    run --separate-stderr -1 "$CARM" import copy.journal
    says "still going on"
    nothing_is_stored
}
