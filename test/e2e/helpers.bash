# What the end-to-end tests share. Each runs in an empty folder, with results below it.
# shellcheck disable=SC2034,SC2154 # bats sets and reads status, output and stderr
bats_require_minimum_version 1.5.0

CARM=$BUILD/bin/carm
CARMD=$BUILD/bin/carmd
RUNTIME=$BUILD/lib/libcarm_preload.so
PROGRAMS=$BUILD/test
EXAMPLES=$BUILD/examples
RECORDS=data/carm/test/applications.jsonl

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p tmp run
    export XDG_DATA_HOME=$PWD/data XDG_RUNTIME_DIR=$PWD/run TMPDIR=$PWD/tmp
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
    export OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo UCX_TLS=self,sm
    export HYDRA_IFACE=lo CARM_LISTEN=tcp://127.0.0.1 XDG_STATE_HOME=$PWD/state
    unset CARM_COLLECTOR CARM_KEY LD_PRELOAD OMP_NUM_THREADS SLURM_PROCID PMI_RANK
    background_jobs=()
    # Tests see no PMU unless they ask for one, so that auto means the same on every machine.
    export CARM_PMU=none
    under=()
}

teardown() {
    touch stop
    ((${#background_jobs[@]})) || return 0
    # Reaping them here keeps the shell from reporting each one.
    { kill -KILL "${background_jobs[@]}" || true; wait "${background_jobs[@]}" || true; } 2>/dev/null
}

# in_background COMMAND...: sets $job.
in_background() {
    "$@" 3>&- &
    job=$!
    background_jobs+=("$job")
}

first_cpu() {
    taskset -cp $$ | sed -E 's/.*: ([0-9]+).*/\1/'
}

# profile [OPTION...] -- COMMAND...: a point for each region, labelled with its bare name.
profile() {
    run --separate-stderr timeout -s KILL 60 "${under[@]}" "$CARM" profile --machine-name test \
        --app-name '' --aggregation region_merged "$@"
}

# scenario PROGRAM NAME [ARGUMENT...]: profiles it, and expects it to succeed.
scenario() {
    profile -- "$PROGRAMS/$1" "${@:2}"
    ((status != 77)) || skip "the kernel lacks seccomp"
    equal "$status" 0
}

equal() {
    [[ $1 == "$2" ]] || {
        echo "expected: $2"
        echo "     got: $1"
        return 1
    }
}

# record FILTER: applies it to the newest record. point(LABEL) picks a point.
record() {
    tail -n 1 "$RECORDS" |
        jq -cr "def point(\$name): .points[] | select(.label == \$name); $1"
}

# holds FILTER: it is true of the newest record.
holds() {
    [[ $(record "$1") == true ]] || {
        echo "not true: $1"
        record '.points[:8][]'
        return 1
    }
}

# flops_are LABEL COUNT. Where nothing counts FLOPs, the point must at least be there.
flops_are() {
    if has_engine; then
        equal "$(record "point(\"$1\").total_flops")" "$2"
    else
        holds "point(\"$1\").calls > 0"
    fi
}

# all_flops_are LABEL COUNT [LABEL COUNT]...
all_flops_are() {
    while (($#)); do
        flops_are "$1" "$2"
        shift 2
    done
}

is_incomplete() {
    holds ".metadata.complete == false and (point(\"$1\").quality | index(\"incomplete\") != null)"
}

is_whole() {
    holds "point(\"$1\").quality | index(\"incomplete\") == null and index(\"partial\") == null"
}

is_clean_run() {
    equal "$(record '[.metadata.complete, .metadata.warnings]')" '[true,[]]'
}

says() {
    [[ $stderr == *"$1"* ]] || {
        echo "stderr lacks: $1"
        return 1
    }
}

# warns_once TEXT: the run has one warning, on the console and in the record, and it has TEXT.
warns_once() {
    equal "$(grep -c '^carm: warning: ' <<<"$stderr")" 1
    equal "$(record '.metadata.warnings | length')" 1
    says "$1"
}

nothing_is_stored() {
    equal "$(find . -name '*.jsonl')" ""
}

wait_until() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.05
    done
    echo "timed out waiting for: $*"
    return 1
}

has_engine() {
    [[ $(uname -m) == x86_64 ]]
}

needs_engine() {
    has_engine || skip "the counting engine needs x86-64"
}

needs_cpu_flag() {
    grep -qw "$1" /proc/cpuinfo || skip "the CPU lacks $1"
}

needs_program() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

needs_built() {
    [[ -e $PROGRAMS/$1 ]] || skip "$1 was not built, since its compiler or library is not installed"
}

# find_python MODULE: sets $python to an interpreter that has it. Debian's may not be the first.
find_python() {
    for python in /usr/bin/python3 python3; do
        "$python" -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$1'))" \
            2>/dev/null && return
    done
    skip "Python's $1 is not installed"
}

# fake_cpu PMU COUNTERS: from here on, carm and its programs see that CPU through a stand-in PMU.
fake_cpu() {
    [[ $(uname -m) == x86_64 ]] || skip "only libpfm4's x86-64 build has that CPU"
    rm -f counters.table
    unset CARM_PMU
    export LIBPFM_FORCE_PMU=$1 FAKE_CPU=$1 FAKE_PMU_COUNTERS=$2 FAKE_PMU_TABLE=$PWD/counters.table
    under=(env LD_PRELOAD="$PROGRAMS/fake_pmu.so")
}

# counted BACKEND [OPTION...] -- WORD...: the global point of work that the stand-in PMU counts.
counted() {
    local options=(--backend "$1" --aggregation global)
    while shift && [[ $1 != -- ]]; do
        options+=("$1")
    done
    profile "${options[@]}" -- "$PROGRAMS/counted" once 0 "${@:2}"
    equal "$status" 0
}

# totals_are FLOPS BYTES [QUALITY]: of the first point; a range is [LEAST,MOST]. Hooks inflate so short
# a time, which is ignored.
totals_are() {
    equal "$(record '.points[0] | [.total_flops // .total_flops_range, .total_bytes // .total_bytes_range]')" "[$1,$2]"
    [[ -z ${3:-} ]] || equal "$(record '.points[0].quality - ["time-inflated"] | join(" ")')" "$3"
}

# shellcheck disable=SC2034
without_perf() {
    under=("$PROGRAMS/sandbox" in_container)
}

# From here on, carm sees this machine's own PMU.
has_real_pmu() {
    unset CARM_PMU
    "$CARM" doctor | grep -q "FLOP counter  *counts$"
}

# fake_kernel_folder FOLDER NAME=CONTENT...: from here on, commands see only those files in it.
fake_kernel_folder() {
    unshare --mount true || skip "it needs a mount namespace"
    for file in "${@:2}"; do
        install -D /dev/stdin "kernel_files/${file%%=*}" <<<"${file#*=}"
    done
    # shellcheck disable=SC2016
    under=(unshare --mount sh -c 'mount --bind kernel_files "$0" && exec "$@"' "$1" "${under[@]}")
}

# start_collector [OPTION...]: a service that logs to carmd.log. Sets $collector.
start_collector() {
    rm -f carmd.log
    in_background "${under[@]}" "$CARMD" --gui-host 127.0.0.1 --gui-port 0 --verbose "$@" 2>carmd.log
    collector=$job
    wait_until grep -qs "collecting at" carmd.log
}

# The first TCP endpoint of that service.
collector_endpoint() {
    grep -m 1 -oE 'report to tcp://[0-9.:]+' carmd.log | cut -d ' ' -f 3
}

# start_profile [OPTION...] -- COMMAND...: as profile, in the background. Sets $profiler.
start_profile() {
    in_background "${under[@]}" "$CARM" profile --machine-name test --app-name '' \
        --aggregation region_merged "$@" 2>profile.log
    profiler=$job
}

# Waits for that, and sets $status and $stderr.
end_profile() {
    status=0
    wait "$profiler" || status=$?
    stderr=$(<profile.log)
    echo "$stderr"
}

has_records() {
    [[ -e $RECORDS && $(wc -l <"$RECORDS") == "$1" ]]
}

has_file() {
    compgen -G "$1" >/dev/null
}

nothing_is_unfinished() {
    equal "$(find data -path '*/.unfinished/*')" ""
}

# steps_are_whole FACTOR: the record has all of `job in_steps`; FACTOR is the sum of rank + 1.
steps_are_whole() {
    flops_are before $((1000 * $1))
    flops_are during $((100 * $1))
    flops_are after $((10 * $1))
    is_clean_run
}
