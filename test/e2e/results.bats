#!/usr/bin/env bats
# The files that a run leaves, and the collectors that write them.
# shellcheck disable=SC2016,SC2154
load helpers

# bats test_tags=address
@test "a record has carm-roofline's fields, sorted, and values that agree" {
    needs_engine
    run -0 "$CARM" profile --machine-name test -- "$EXAMPLES/triad" 1000 100
    equal "$(record 'keys_unsorted')" \
        '["aggregation","format_version","metadata","optional_metrics","points"]'
    holds '.aggregation == "global" and .format_version == "3.0" and ([.. | nulls] == [])'
    holds '.metadata | keys == keys_unsorted and .exit_status == 0 and .backend == "dbi" and
        (.date | test("^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d$")) and
        ([has("name", "command", "isa", "precision", "notes", "method", "num_ranks",
              "total_threads", "threads_per_rank")] | all)'
    holds '.points[0] | keys == keys_unsorted and .total_flops == 200000 and
        .total_bytes == .counts.bytes_loaded + .counts.bytes_stored and
        .arithmetic_intensity == .total_flops / .total_bytes and
        .flops_per_second == .total_flops / .runtime_s and
        .bandwidth == .total_bytes / .runtime_s and .optional_bytes == {}'
}

@test "the default folder is named by the hash in its machine.json" {
    run -0 "$CARM" profile --output-dir new/folder -- "$PROGRAMS/regions" simple
    folder=$(echo new/folder/*)
    hash=$(jq -j .hash_input "$folder/machine.json" | sha256sum | cut -c 1-8)
    [[ $folder == *_$hash ]]
    equal "$(jq -r '.arch, .config_hash, .memory_levels[-1].name' "$folder/machine.json" | xargs)" \
        "$(uname -m) $hash DRAM"
}

@test "without XDG_DATA_HOME, results go below the home folder" {
    unset XDG_DATA_HOME SUDO_UID
    HOME=$PWD/home scenario regions simple
    [[ -s home/.local/share/carm/test/applications.jsonl ]]
}

@test "the raw rows hold what the points were made from" {
    needs_engine
    scenario regions nested
    rows=data/carm/test/runs/$(record .metadata.run_id).jsonl
    equal "$(jq -sc '.[0] | [.type, .version]' "$rows")" '["run",2]'
    equal "$(jq -sc '(.[1].events | map(.name) | index("flops_f64_scalar")) as $flops |
        map(select(.type == "row") | [.rank, .thread, .region, .outermost, .calls, .counts[$flops]])' "$rows")" \
        '[[0,0,"outer",true,1,3100],[0,0,"inner",false,3,3000],[0,0,"inner",true,1,20000]]'
    # A site has what ran while its region was the innermost.
    equal "$(jq -sc '(.[1].events | map(.name) | index("flops_f64_scalar")) as $flops |
        map(select(.type == "site")) | group_by(.parent) | map(map(.counts[$flops]) | add)' "$rows")" \
        '[100,3000,20000]'
}

@test "twenty runs at the same time append whole lines, also after a torn one" {
    mkdir -p "${RECORDS%/*}"
    printf '{"torn": ' >"$RECORDS"
    for flops in {1..20}; do
        in_background "$CARM" profile -v0 --machine-name test -- "$PROGRAMS/regions" simple "$flops"
    done
    wait "${background_jobs[@]}"
    equal "$(tail -n +2 "$RECORDS" | jq -s 'map(.metadata.command) | unique | length')" 20
}

@test "a folder that cannot be written stops carm before the command runs" {
    touch file
    run --separate-stderr -125 "$CARM" profile --output-dir file/results -- touch ran
    says "cannot write results to file/results"
    says "--output-dir"
    [[ ! -e ran ]]
}

# bats test_tags=address
@test "a result that cannot be stored is still printed" {
    mkdir -p "$RECORDS"
    profile -- "$PROGRAMS/regions" simple
    equal "$status" 125
    says "a: AI="
    says "cannot store the result"
}

# bats test_tags=address,thread
@test "carm profile finds the carmd that serves its results folder" {
    start_collector
    scenario regions simple
    flops_are a 1000
    grep -q "stored in" carmd.log
    run --separate-stderr -1 "$CARMD" --gui-host 127.0.0.1
    says "another carmd already listens"
    kill "$collector"
    wait "$collector"
    scenario regions simple 5
    flops_are a 5
}

@test "--collector and CARM_COLLECTOR choose the collector" {
    start_collector --listen "ipc://$PWD/socket"
    equal "$(stat -c %a socket)" 700
    profile --collector "ipc://$PWD/socket" -- "$PROGRAMS/regions" simple
    CARM_COLLECTOR=ipc://$PWD/socket profile --output-dir other -- "$PROGRAMS/regions" simple
    says "--output-dir is not used"
    equal "$(grep -c "stored in" carmd.log)" 2
    run --separate-stderr -125 "$CARM" profile --collector "ipc://$PWD/absent" -- touch ran
    says "no collector listens"
    [[ ! -e ran ]]
}

@test "carmd does not replace a file with its socket" {
    echo precious >file
    run --separate-stderr -1 "$CARMD" --gui-host 127.0.0.1 --listen "ipc://$PWD/file"
    equal "$(cat file)" precious
}

# bats test_tags=address
@test "snapshots alone, with no ledger file, carry a whole run" {
    profile -- env -u CARM_LEDGER_DIR "$PROGRAMS/regions" many_regions 5000
    is_clean_run
    holds '.points | length == 5000'
    flops_are r0 1000001
}

@test "snapshots report an open region while the program runs" {
    start_collector
    in_background "$CARM" profile --machine-name test --app-name '' --aggregation region_merged -- \
        "$PROGRAMS/lifecycle" run_until_signalled
    wait_until awk '/snapshot [0-9]+ / { seen++ } END { exit seen < 3 }' carmd.log
    kill "$collector"
    wait "$collector"
    flops_are a 1000
    flops_are waiting 50
    is_incomplete waiting
    holds 'point("waiting").runtime_s > 0.25'
}

@test "a collector that dies during a run loses nothing" {
    start_collector
    in_background "$CARM" profile --machine-name test -- "$PROGRAMS/lifecycle" run_until_signalled
    wait_until test -e ready
    kill -KILL "$collector"
    touch stop
    wait "$job"
    flops_are lifecycle 1050
    is_clean_run
}

@test "a killed carm profile leaves an incomplete record" {
    in_background "$CARM" profile --machine-name test -- "$PROGRAMS/lifecycle" \
        run_until_signalled 1500
    wait_until test -e ready
    kill -KILL "$job"
    wait_until test -s "$RECORDS"
    flops_are lifecycle 1050
    is_incomplete lifecycle
    holds '.metadata | has("exit_status") | not'
}
