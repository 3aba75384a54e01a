# What the tests of carm paraver share.
# shellcheck disable=SC2154 # bats sets status, output and stderr

# The bursts of the fixture, by arithmetic from its counters:
#
#   thread  start  length (us)  FLOPs                bytes                   AI       GFLOP/s  loads
#   1.1.1   0      1000         1e6                  1e6 x 8                 0.125    1        75%
#   1.1.1   1000   2000         4 x 4e7              5e5 x 32                10       80       100%
#   1.1.1   3000   5000         4 x 4e7              2.5e6 x 32              2        32       60%
#   1.2.2   0      2000         2e6 + 4 x 2e6        2e6 x (8 + 32) / 2      0.25     5        0%
#   1.2.2   2000   40           4000                 1000 x 8                0.5      0.1      50%
#   1.2.2   2040   3960         0                    0
copy_fixture() {
    cp "$BATS_TEST_DIRNAME"/../fixtures/paraver/* .
}

paraver() {
    run --separate-stderr timeout -s KILL 60 "$CARM" paraver "$@"
}

# summary TRACE [OPTION...]: expects success, and leaves the JSON for `reports`.
summary() {
    paraver "$@" --format json
    equal "$status" 0
}

# reports FILTER VALUE
reports() {
    equal "$(jq -c "$1" <<<"$output")" "$2"
}

fails_with() {
    equal "$status" 1
    says "$1"
}

# store_roofs MACHINE ISA TYPE THREADS GFLOPS L1 L2 L3 DRAM, in GB/s; 0 leaves a level out.
store_roofs() {
    mkdir -p "data/carm/$1"
    local key="\"isa\":\"$2\",\"data_type\":\"$3\",\"num_threads\":$4" rates=("${@:6}") level
    local names=(L1 L2 L3 DRAM)
    {
        echo "{$key,\"type\":\"arithmetic\",\"operation\":\"fma\",\"performance_gops\":$5}"
        for level in 0 1 2 3; do
            [[ ${rates[level]} == 0 ]] || echo "{$key,\"type\":\"memory\",\"load_store_ratio\":\"2:1\"," \
                "\"cache_level\":\"${names[level]}\",\"bandwidth_gbps\":${rates[level]}}"
        done
    } >>"data/carm/$1/benchmarks.jsonl"
}

# column_is NAME COLUMN VALUES: of the rows of carm_NAME.csv.
column_is() {
    equal "$(tail -n +2 "carm_$1.csv" | cut -f "$2" | paste -sd ' ')" "$3"
}

# header_is NAME TEXT: what follows the stamp.
header_is() {
    [[ $(head -n 1 "carm_$1.csv") =~ ^#20[0-9]{12}:CSV:RUNAPP:(.*)$ ]]
    equal "${BASH_REMATCH[1]}" "$2"
}

# write_trace "NAME..." EVENTS...: t.prv, of one thread, whose types 1, 2, ... have those names.
# Each EVENTS is a line's pairs, a millisecond after the last.
write_trace() {
    local name events type=0 time=0
    echo EVENT_TYPE >t.pcf
    for name in $1; do
        echo "7 $((++type)) $name [text]" >>t.pcf
    done
    echo "#Paraver (01/01/26 at 00:00):$(($# - 1))_ms:0:1:1(1:1)" >t.prv
    for events in "${@:2}"; do
        echo "2:0:1:1:1:$((++time)):$events" >>t.prv
    done
}
