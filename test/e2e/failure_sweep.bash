#!/usr/bin/env bash
# Runs both programs of under_failures.c under fail_nth: for each kind of call, once and always, and
# for each N until no call fails any more. The run PROGRAM.KIND.MODE.N leaves what it printed, its
# status and its calls in runs/, and stores its result under that machine name.
#
# Usage: failure_sweep.bash profile|env
set -euo pipefail
command=$1
programs=$BUILD/test
carm=$programs/failing/bin/carm

# Beside these, any number of runs wait for a sender, or for it to give up.
readonly BUSY_RUNS_MAX=8
# The libraries make hundreds of allocations. To fail each, set this to 1 and run bats directly,
# since that takes longer than test/run allows.
readonly LIBRARY_STEP=${LIBRARY_STEP:-53}
started=()

run_one() {
    local name=$1.$2.$3.$4 program=$programs/$1 status=0 kills_senders=0
    local options=(--machine-name "$name" --aggregation global)
    local words=("$carm" profile "${options[@]}" -- "$program" run)

    if [[ $command == env ]]; then
        # shellcheck disable=SC2016
        words=(sh -c 'eval "$1"; exec "$0" run' "$program" "$("$carm" env "${options[@]}" -v 0)")
    fi
    # A sender that can save nothing tries for ten seconds. Only some runs wait to see it give up.
    [[ $3 == once ]] || (($4 % 8 == 0)) || kills_senders=1
    KILL_SENDERS=$kills_senders timeout -s KILL 60 "$programs/fail_nth" "$2" "$3" "$4" "$program" \
        "${words[@]}" >"runs/$name.out" 2>"runs/$name.err" 3>"runs/$name.calls" || status=$?
    echo "$status" >"runs/$name.status"
}

# A run is busy until its program has printed something.
start() {
    "$@" &
    started+=("runs/$2.$3.$4.$5")
    ((${#started[@]} >= BUSY_RUNS_MAX)) || return 0
    local oldest=${started[-BUSY_RUNS_MAX]}
    until [[ -s $oldest.out || -e $oldest.status ]]; do
        sleep 0.02
    done
}

step_of() {
    if [[ $1 == library ]]; then echo "$LIBRARY_STEP"; else echo 1; fi
}

# The number of calls varies a little with the timing.
go_on_from() {
    local n=$4

    while run_one "$1" "$2" "$3" "$n" && grep -q failed "runs/$1.$2.$3.$n.calls"; do
        n=$((n + $(step_of "$2")))
    done
}

mkdir runs
for program in under_failures under_failures_regions; do
    for kind in allocation library write; do
        start run_one "$program" "$kind" once 0
    done
done
wait

# The slowest runs come first.
for mode in always once; do
    for kind in write allocation library; do
        step=$(step_of "$kind")
        for program in under_failures under_failures_regions; do
            count=$(wc -l <"runs/$program.$kind.once.0.calls")
            for ((n = 1; n <= count; n += step)); do
                start run_one "$program" "$kind" "$mode" "$n"
            done
            start go_on_from "$program" "$kind" "$mode" "$n"
        done
    done
done
wait
