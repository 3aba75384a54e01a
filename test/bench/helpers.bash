# What the benchmarks share. Each runs in a scratch folder, and ends with `finish`, which fails if a
# target was missed. ROUNDS sets how many interleaved runs a figure is the best of.
export LC_ALL=C CARM_LISTEN=tcp://127.0.0.1
BUILD=${BUILD:-$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/build}
ROUNDS=${ROUNDS:-7}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
missed=0

profile() {
    "$BUILD/bin/carm" profile --verbose 1 --output-dir . --machine-name bench --app-name '' \
        --aggregation region_merged "$@"
}

# add_seconds FILE COMMAND...
add_seconds() {
    local start=$EPOCHREALTIME
    "${@:2}" >/dev/null 2>&1
    { calculate 3 "$EPOCHREALTIME - $start" && echo; } >>"$1"
}

# For one rank, and a run of about ten seconds.
write_hpcc_input() {
    sed -e 's/^[0-9]* *Ns$/2500 Ns/' -e 's/^[0-9]* *\([PQ]s\)$/1 \1/' \
        /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt 2>/dev/null || true
}

least() {
    sort -g "$1" | awk 'NR == 1 { print $1 }'
}

calculate() {
    awk "BEGIN { printf \"%.$1f\", $2 }"
}

# report NAME VALUE UNIT DETAIL [COMPARISON TARGET]
report() {
    local verdict=
    if (($# > 4)); then
        verdict="target $5 $6$3: met"
        if ! awk "BEGIN { exit !($2 $5 $6) }"; then
            verdict="target $5 $6$3: MISSED"
            missed=1
        fi
    fi
    printf '  %-26s %9s  %-44s %s\n' "$1" "$2$3" "$4" "$verdict"
}

finish() {
    ((!missed))
}
