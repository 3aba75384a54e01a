# What the tests of carm benchmark share.
# shellcheck disable=SC2034,SC2154 # bats sets and reads status, output and stderr
BENCHMARKS=data/carm/test/benchmarks.jsonl

# A machine whose DRAM data is 1 MiB, so that a measurement takes no time.
write_small_topology() {
    local cpu
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    printf 'cpu_offset = %s\n' "$cpu" >small.toml
    printf '[[cache_levels]]\ninstances = 1\nsize = "%s"\n' 8KiB 32KiB 64KiB 1GiB >>small.toml
}

# benchmark [OPTION...]: as short as it can be, on the small machine.
benchmark() {
    write_small_topology
    run --separate-stderr timeout -s KILL 100 "$CARM" benchmark --name test --test-time 0.001 \
        --topology-config small.toml "$@"
}

# measures [OPTION...]: expects it to succeed.
measures() {
    benchmark "$@"
    equal "$status" 0
}

# refuses STATUS TEXT [OPTION...]
refuses() {
    benchmark "${@:3}"
    equal "$status" "$1"
    says "$2"
    nothing_is_stored
}

# records FILTER: applies it to the list of all records, the extra ceilings among them. of(TYPE) picks
# those of a type.
records() {
    jq -crs "def of(\$type): map(select(.type == \$type)); def near(\$b): (. / \$b - 1 | fabs) < 1e-5;
        map(., .extra_ceilings[]?) | $1" "$BENCHMARKS"
}

# all_records TYPE CONDITION: there are some, and it is true of each.
all_records() {
    equal "$(records "of(\"$1\") | length > 0 and all($2)")" true
}

# filter_answers FILTER: writes ./filtered, a --sim-cmd that edits the times that carm is told.
filter_answers() {
    printf '#!/bin/sh\n"$@" | %s\n' "$1" >filtered
    chmod +x filtered
}
EVERY_TRIAL_TAKES_1_MS="sed -u 's/^carm ok [0-9]\{2,\} [0-9]*/carm ok 1000000 50000/'"

scalar_isa() {
    case $(uname -m) in
    x86_64) echo x86 ;;
    aarch64) echo arm ;;
    *) echo riscv ;;
    esac
}

needs_x86() {
    [[ $(uname -m) == x86_64 ]] || skip "the machine is no x86-64"
}
