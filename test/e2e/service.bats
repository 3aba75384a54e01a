#!/usr/bin/env bats
# carmd as a service: carm env, TCP, and clients that misbehave.
# shellcheck disable=SC2016,SC2034,SC2154
# bats file_tags=imports
load helpers

answer_to() {
    timeout 30 "$PROGRAMS/faulty_client" "$@"
}

peak_memory_mb() {
    awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$collector/status"
}

@test "under carm env, a run ends with its last process, and the script's tools make none" {
    start_collector
    run -0 sh -c 'eval "$("$0" env --machine-name test)"
        mkdir out; "$1" brief; "$1" brief
        until [ -s "$2" ]; do sleep 0.1; done
        "$1" brief' "$CARM" "$PROGRAMS/job" "$RECORDS"
    wait_until has_records 2
    equal "$(jq -sc 'map(.points[] | [.label, .calls])' "$RECORDS")" '[["job",2],["job",1]]'
    equal "$(jq -s 'map(.metadata.run_id) | unique | length' "$RECORDS")" 2
    holds '.metadata | (.command | endswith("job brief")) and (has("exit_status") | not) and
        (.date | test("^\\d{4}-\\d\\d-\\d\\dT"))'
    is_clean_run
    nothing_is_unfinished
}

# bats test_tags=address
@test "carm env keeps text as text, and the user's own preload" {
    name=$'it\'s $(touch hacked) "a"\n`touch hacked`'
    run --separate-stderr -0 env LD_PRELOAD=libm.so.6 sh -c \
        'for _ in 1 2; do eval "$("$0" env --machine-name test --app-name "$2")"; done
        echo "$LD_PRELOAD"; "$1" brief' "$CARM" "$PROGRAMS/job" "$name"
    says "no collector answers"
    equal "$output" "$(realpath "$BUILD")/lib/${RUNTIME##*/}:libm.so.6"
    start_collector
    wait_until has_records 1
    equal "$(record .metadata.name)" "$name"
    [[ ! -e hacked ]]
    run -2 "$CARM" env --backend perf
    run -2 "$CARM" env ./app
}

# bats test_tags=address
@test "Slurm's list of exported variables is widened" {
    SLURM_EXPORT_ENV=NONE SRUN_EXPORT_ENV=ALL,A profile -- sh -c 'echo "$SLURM_EXPORT_ENV $SRUN_EXPORT_ENV"'
    [[ $output == *,LD_PRELOAD,*CARM_RUN_ID,*CARM_SPOOL_DIR*" ALL,A" && $output != *NONE* ]]
}

# bats test_tags=address,thread
@test "a service collects from many jobs at once over TCP" {
    start_collector --listen tcp://127.0.0.1
    for flops in {1..6}; do
        in_background "$CARM" profile -v0 --machine-name test --collector "$(collector_endpoint)" -- \
            env -u CARM_LEDGER_DIR CARM_SPOOL_DIR= "$PROGRAMS/regions" simple "$flops"
    done
    wait "${background_jobs[@]:1}"
    equal "$(jq -sc 'map(.metadata | select(.complete).command[-1:]) | sort | add' "$RECORDS")" '"123456"'
    ! has_engine || equal "$(jq -s 'all((.metadata.command[-1:] | tonumber) == .points[0].total_flops)' "$RECORDS")" true
}

@test "a client without the key gets no answer and opens no run" {
    start_collector --listen tcp://127.0.0.1
    endpoint=$(collector_endpoint)
    equal "$(answer_to "$endpoint" unencrypted)" "no answer"
    equal "$(answer_to "$endpoint" public_key_only)" "no answer"
    equal "$(CARM_KEY=$(printf '1%.0s' {1..64}) answer_to "$endpoint" wrong_key)" "no answer"
    equal "$(answer_to "$endpoint" honest)" accepted
    equal "$(grep -o 'opened: .*' carmd.log)" "opened: honest"
}

# bats test_tags=address
@test "a service keeps its key and port, and its key is private" {
    start_collector --listen tcp://127.0.0.1
    first="$(collector_endpoint) $(<state/carm/collector.key)"
    kill -KILL "$collector"
    wait "$collector" || true
    start_collector --listen tcp://127.0.0.1
    equal "$(collector_endpoint) $(<state/carm/collector.key)" "$first"
    equal "$(stat -c %a state/carm/collector.key run/carm-*)" $'600\n700'
    chmod 644 state/carm/collector.key
    run --separate-stderr -125 "$CARM" profile --collector "$(collector_endpoint)" -- true
    says "other users can read it"
    run --separate-stderr -1 "$CARMD" --gui-host 127.0.0.1 --results-dir other --listen tcp://127.0.0.1:http
    says "is not a TCP endpoint"
}

@test "a collector opens a TCP port only for a launcher" {
    needs_program mpirun
    profile -- printenv CARM_NETWORK CARM_KEY
    equal "$output" ""
    profile -- sh -c 'true; mpirun -np 1 printenv CARM_NETWORK'
    [[ $output == tcp://127.0.0.1:[1-9]* ]]
}

# bats test_tags=address
@test "the collector survives malformed, oversized and wrong-version messages" {
    start_collector --listen tcp://127.0.0.1
    before_mb=$(peak_memory_mb)
    for endpoint in "$(collector_endpoint)" "$(grep -o 'ipc://[^ ]*' carmd.log)"; do
        equal "$(answer_to "$endpoint" garbage)" "Bad message"
        equal "$(answer_to "$endpoint" two_frames)" "Bad message"
        equal "$(answer_to "$endpoint" false_list)" "Bad message"
        equal "$(answer_to "$endpoint" old_version)" "it speaks another version of the protocol"
        equal "$(answer_to "$endpoint" bad_folder)" "the machine name is not a folder name"
        equal "$(answer_to "$endpoint" oversized)" "no answer"
    done
    # Room for the million points of false_list would be a gigabyte.
    (($(peak_memory_mb) < before_mb + 400))
    scenario job brief
    grep -q "stored in" carmd.log
}

@test "every snapshot of a long round is acknowledged" {
    start_collector
    # A local socket has small buffers, so most of the answers wait in the collector.
    run -0 "$PROGRAMS/faulty_client" "$(grep -o 'ipc://[^ ]*' carmd.log)" long_round 8000
    equal "$output" "8000 answers"
}

@test "the collector survives running out of descriptors, and still serves and stores" {
    needs_program curl
    under=(prlimit --nofile=100)
    start_collector --listen tcp://127.0.0.1 >url
    wait_until grep -q token url
    under=()
    start_profile -- "$PROGRAMS/job" in_steps
    wait_until test -s ready.0
    in_background "$PROGRAMS/faulty_client" "$(collector_endpoint)" hoard 120 >tcp.log
    in_background "$PROGRAMS/faulty_client" "$(grep -o 'ipc://[^ ]*' carmd.log)" hoard 120 >ipc.log
    wait_until test -s tcp.log -a -s ipc.log
    curl -sSf --max-time 20 "$(grep -o 'http://.*' url)" >page.html
    touch stop
    end_profile
    steps_are_whole 1
    grep -q "stored in" carmd.log
}

@test "past --max-memory a run is flagged, and a larger collector completes it" {
    start_collector --max-memory 1
    profile -- env -u CARM_LEDGER_DIR "$PROGRAMS/regions" many_regions 5000
    says "larger --max-memory"
    holds '.metadata.complete == false and (.points | length < 5000)'
    kill "$collector"
    wait "$collector"
    run -0 "$CARM" import -v1
    is_clean_run
    holds '.points | length == 5000'
}

# bats test_tags=thread
@test "the dashboard answers while a large run comes in and is stored" {
    needs_program curl
    export CARM_TOKEN=a-token-for-this-test
    start_collector --listen tcp://127.0.0.1 --verbose 3 >url
    wait_until grep -q token url
    ask=(curl -sSf -H "Authorization: Bearer $CARM_TOKEN")
    api=$(grep -o 'http://[0-9.:]*' url)/api/v1
    under=("$PROGRAMS/simulated_ranks" -n 20 -r 63 -t 4)
    start_profile
    until has_records 1; do
        run=$("${ask[@]}" "$api/status" | jq -r '.live[0].id // empty')
        [[ -z $run ]] || "${ask[@]}" "$api/points?machine=test&run=$run" >>answers
        sleep 0.1
    done
    end_profile
    is_clean_run
    jq -es 'any(.run.command | contains("read -r line"))' answers
    # The sum of 1000 r + 100 t + 1 over 1260 ranks and 4 threads.
    holds 'point("region0") | .total_flops == 3173441040 and .num_hosts == 20'
}
