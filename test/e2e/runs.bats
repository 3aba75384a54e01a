#!/usr/bin/env bats
# The list of stored runs: telling them apart, and removing one.
# shellcheck disable=SC2016,SC2154
load stored

names_are() {
    carm 0 runs --format json
    json_is 'map(.name)' "$1"
}

@test "records of one second without an id are different runs, unless their points are the same" {
    for gflop in 1 2 2; do
        edit='.metadata.date = "2026-02-01T10:00:00"' store_run app a:$gflop:1:1
    done
    names_are '["app","app"]'
    carm 0 compare app~1 app --format json
    json_is '.changes[0].growth.flops' 1
    carm 0 runs --remove app
    carm 0 report --format json
    json_is '.points[0].flops' 1000000000
    names_are '["app"]'
}

@test "runs that begin in one second get different dates, so that carm-roofline keeps both" {
    # Whichever second the run begins in, it has a record already.
    now=$(date +%s)
    for second in $(seq "$now" $((now + 120))); do
        printf '{"metadata": {"date": "%(%FT%T)T"}}\n' "$second"
    done >taken
    profile -- true
    holds '.metadata.date | test("^[0-9-]{10}T[0-9:]{8}$")'
    cat taken >>"$RECORDS"
    profile -- true
    holds '.metadata.date | test("^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}$")'
}

@test "--remove takes out all records of a run and its files, and keeps every other line" {
    id=00000000000000ab
    store_run first a:1:1:1
    edit=".metadata.run_id = \"$id\"" store_run twice a:1:1:1
    echo 'a damaged line' >>"$RECORDS"
    edit=".metadata.run_id = \"$id\"" store_run twice a:2:2:2
    store_run last_one a:1:1:1
    grep -v $id "$RECORDS" >expected
    mkdir data/carm/test/runs data/carm/.unfinished
    touch data/carm/test/runs/{$id.jsonl,$id.timeline.json,other.jsonl} data/carm/.unfinished/$id.closed
    chmod 640 "$RECORDS"
    carm 0 runs --remove twice
    says "removed run $id"
    cmp "$RECORDS" expected
    equal "$(stat -c %a "$RECORDS")" 640
    equal "$(find data -type f -printf '%f\n' | sort | xargs)" "applications.jsonl other.jsonl"
    carm 1 runs --remove twice
    says "has no run 'twice'"
}

@test "--remove asks first at a terminal, and only yes removes" {
    needs_program script
    store_run app a:1:1:1
    store_run other a:1:1:1
    for reply in '' n maybe; do
        run -1 script -qec "'$CARM' runs --remove app" /dev/null <<<"$reply"
        prints 'Remove run [0-9a-f]{16} \(app of 2026-02-01T10:00:11, on test\)'
    done
    names_are '["other","app"]'
    run -0 script -qec "'$CARM' runs --remove app" /dev/null <<<Y
    run -0 script -qec "'$CARM' runs --remove other --yes" /dev/null </dev/null
    names_are '[]'
}

@test "--remove leaves a run alone while a collector holds its journal" {
    id=00000000000000ab
    edit=".metadata.run_id = \"$id\"" store_run app a:1:1:1
    mkdir data/carm/.unfinished
    run -1 --separate-stderr flock data/carm/.unfinished/$id.journal "$CARM" runs --remove app
    says "a collector is still storing it"
    names_are '["app"]'
}

is_waiting_for_lock() {
    grep -qE -- "-> FLOCK .*:$(stat -c %i "$RECORDS") " /proc/locks
}

@test "a collector that waits for the file while a run is removed stores into the new one" {
    store_run old a:1:1:1
    exec {lock}<"$RECORDS"
    flock $lock
    "$CARM" profile -v 0 --machine-name test --app-name new -- true {lock}<&- 3>&- &
    wait_until is_waiting_for_lock
    # What --remove does while it holds the lock.
    : >emptied
    mv emptied "$RECORDS"
    exec {lock}<&-
    wait $!
    names_are '["new"]'
}

@test "runs that are stored while others are removed are all kept" {
    for i in {1..12}; do
        store_run "old$i" a:1:1:1
    done
    for i in {1..12}; do
        "$CARM" profile -v 0 --machine-name test --app-name new -- true
    done 3>&- &
    for i in {1..12}; do
        carm 0 runs --remove "old$i"
    done
    wait $!
    carm 0 runs --format json
    json_is 'map(.name) | [length, unique]' '[12,["new"]]'
}
