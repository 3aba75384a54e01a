#!/usr/bin/env bats
# From a hot spot to its callers, its library and its lines.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load stored

SOURCES=$BATS_TEST_DIRNAME/programs

needs_stacks() {
    [[ $(printf '5.17\n%s\n' "$(uname -r)" | sort -V | head -n 1) == 5.17 ]] ||
        skip "before Linux 5.17 the timer is too slow for stacks"
}

# The program burns CPU time by its own clock, which would also hold the windows.
profile_calls() {
    needs_stacks
    CARM_WINDOWS=0 OMP_WAIT_POLICY=passive profile --aggregation function "$@" -- "${program:-$PROGRAMS/calls}"
    equal "$status" 0
}

line_of() {
    grep -n -- "$2" "$SOURCES/$1" | cut -d : -f 1
}

shares_are_true() {
    carm 0 report --callers --format json
    # Of 1.05 s in all.
    json_is '.calls as $calls | ($calls | map(.function) | index("main")) as $main |
        ($calls | map(select(.caller == $main)) | INDEX(.function)) as $below |
        {plain: 0.1, recursive: 0.2, above_tail_call: 0.1, catches: 0.15, aligned: 0.1, opens_team: 0.3, above_assembly: 0.1} |
        with_entries(select(($below[.key].inclusive.seconds // 0) / $calls[0].inclusive.seconds - .value / 1.05 | fabs > 0.05))' '{}'
}

@test "inclusive shares are true through recursion, a tail call, an exception, an aligned stack, assembly and a team" {
    profile_calls
    shares_are_true
    json_is '[.calls[] | select(.function == "recursive")] | length' 1
    json_is '.calls[] | select(.function == "plain") | [.is_apportioned, (.called_at | sub(".*/"; ""))]' \
        "[true,\"calls.cpp:$(line_of calls.cpp '^    plain();')\"]"
    has_engine || return 0
    json_is ".calls[0].inclusive.flops / $(record '[.points[].total_flops] | add')" 1
    json_is '.calls[] | select(.function == "above_assembly") | .inclusive.flops > 0' true
    json_is '.calls as $calls | [$calls[] | select(.function == "untabled") | $calls[.caller].function]' '["above_assembly"]'
}

@test "they are true for code that runs natively too" {
    profile_calls --backend clock
    shares_are_true
    json_is '.calls[0].inclusive | has("flops")' false
}

@test "the tree as text and as folded stacks" {
    profile_calls
    carm 0 report --callers
    prints '^ *[0-9.]+ m?s .*%.* ~ +opens_team \(parallel at calls.cpp:[0-9]+\)'
    carm 0 report -o stacks.folded
    grep -qE '^main;catches;throws;burn [0-9]+$' stacks.folded
    equal "$(grep -cvE '^[^ ].* [0-9]+$' stacks.folded)" 0
    carm 2 report --callers --format png
    says "text, json or folded"
    sed -i '$d' data/carm/test/runs/*[0-9a-f].jsonl
    carm 1 report --callers
    says "damaged or cut short"
}

@test "a run without stacks says how to get them" {
    CARM_STACKS=0 profile --aggregation function -- "$PROGRAMS/calls" 0 0.1
    carm 1 report --callers
    says "has no call stacks"
    carm 1 annotate burn
    says "has no call stacks"
}

@test "a listing has each line's time and each loop's counts, has callees if asked, and says when its source has changed" {
    needs_engine
    needs_program c++
    cp "$SOURCES/calls.cpp" 'my calls.cpp'
    c++ -O2 -g -fopenmp -I "$SOURCES" 'my calls.cpp' -o app
    program=./app profile_calls
    carm 0 annotate last bur
    [[ $stderr != *changed* ]]
    prints "^ +[0-9.]+ m?s +([5-9][0-9]|100)\.[0-9]% .* $(line_of calls.cpp 'the hot line') +sum = sum"
    prints "This loop, without those inside it: .* [0-9.]+ [MG] FLOPs"
    carm 0 annotate main --callees
    prints "^ +[0-9.]+ m?s +(1[5-9]|2[0-4])\.[0-9]% .* recursive\(300\);"
    carm 0 annotate burn --asm
    prints "addsd .* my calls.cpp:$(line_of calls.cpp 'the hot line')$"
    touch -d tomorrow app
    carm 0 annotate burn
    says "app has changed since the run"
    touch -d tomorrow 'my calls.cpp'
    carm 0 annotate burn
    says "my calls.cpp has changed since the run"
    rm 'my calls.cpp'
    carm 0 annotate burn
    says "cannot read"
    prints addsd
    carm 1 annotate absent
    says "no function with 'absent'"
    carm 1 annotate n
    says "'n' is ambiguous"
}

@test "the lines of a loop without branches have their FLOPs and bytes, and instructions are counted" {
    needs_engine
    needs_stacks
    profile -- "$PROGRAMS/two_lines"
    carm 0 annotate sweep
    prints " 100 M +800 M +$(line_of two_lines.c 'one load') "
    prints " 200 M +1.60 G +$(line_of two_lines.c 'two loads') "
    carm 0 report --aggregation loop --format json
    json_is '.points[] | select(.flops > 0 and .loop) | .instructions.count / 1e8 | round' \
        "$(objdump -d --no-show-raw-insn --disassemble=sweep "$PROGRAMS/two_lines" | awk '
            $1 ~ /^[0-9a-f]+:$/ { place[$1] = ++count }
            $2 ~ /^j/ && place[$3 ":"] { print count - place[$3 ":"] + 1 }')"
    carm 2 profile --aggregation inclusive -- true
    says "give it to 'carm report'"
}

@test "without lines it lists the instructions, and names the flag" {
    needs_engine
    objcopy --strip-debug "$PROGRAMS/calls" app
    program=./app profile_calls
    carm 0 annotate burn
    prints addsd
    says "build it with -g"
}

@test "libraries add up to the whole run, and a library's hot spot has the user's call" {
    needs_engine
    needs_stacks
    [[ -x $EXAMPLES/dgemm ]] || skip "OpenBLAS is not installed"
    OPENBLAS_NUM_THREADS=1 profile --ignore-regions --aggregation library -- "$EXAMPLES/dgemm" 1500
    holds '.points[] | select(.label | startswith("libopenblas")) | .total_flops / (2 * pow(1500; 3)) | . - round | fabs < 0.05'
    carm 0 report --aggregation global --format json
    json_is '.points[0] | [.flops, .bytes]' "$(record '[([.points[].total_flops] | add), ([.points[].total_bytes] | add)]')"
    store_roofs
    carm 0 report --aggregation function
    prints 'Under the call of cblas_dgemm by multiply at dgemm.c:[0-9]+\.'
}

@test "each inlined copy of a loop is a point, named by the line of its call" {
    needs_engine
    profile --aggregation loop -- "$PROGRAMS/inlined_loops"
    flops_are "main loop at inlined_loops.cpp:$(line_of inlined_loops.cpp 'the first')" 30000000
    flops_are "main loop at inlined_loops.cpp:$(line_of inlined_loops.cpp 'the second')" 60000000
}

@test "loops in the lambdas of Kokkos and TBB go by the user's names and lines" {
    needs_engine
    needs_built lambdas
    profile --aggregation region_merged -- "$PROGRAMS/lambdas"
    all_flops_are my_axpy 400000000 my_dot 400000000
    carm 0 report
    prints "profile with --ignore-regions"
    profile --ignore-regions -- "$PROGRAMS/lambdas"
    carm 0 report --aggregation loop --format json
    # The compiler may inline Kokkos's loop into the caller, or keep it apart with the lambda in it.
    json_is '[.points[] | select(.flops > 1e8) | [(.short_name | sub("(?<own>(axpy|dot))::lambda#1"; .own)), (.flops / 1e8 | round)]] | sort' \
        '[["Vectors::axpy",4],["Vectors::dot",4],["main::lambda#1",4],["main::lambda#2",6]]'
    json_is '[.points[] | select(.flops > 1e8) | .loop | sub(".*/"; "")] | sort' \
        "$(grep -nE 'KOKKOS_LAMBDA|// the (first|second)' "$SOURCES/lambdas.cpp" | jq -Rnc '[inputs | "lambdas.cpp:" + sub(":.*"; "")]')"
}

@test "the C library's functions have names and no lines, and the stubs that call them have a name" {
    needs_engine
    needs_stacks
    cc -O2 -g -fno-builtin -x c - -o app <<<'int abs(int); int main(void) { for (int i = 0; i < 200000000; i++) abs(i); }'
    profile -- ./app
    carm 0 report --callers --format json
    json_is '[.calls[].function] | index("abs") != null' true
    json_is '[.calls[].function | select(startswith("app+0x"))]' '[]'
    equal "$(jq -c 'select(.type == "call" and (.path | test("/libc[.-]")) and .line)' data/carm/test/runs/*[0-9a-f].jsonl)" ''
}

# store_threads NAME THREADS SOLVE_SECONDS: beside a serial part of 1 s.
store_threads() {
    edit=".metadata.total_threads = $2 | .points[0].num_threads = $2" store_run "$1" "solve:8:1:$3" read:1:1:1
}

@test "scaling has each point's speed-up and efficiency, and what stops it" {
    store_threads four 4 2
    store_threads one 1 8
    store_threads two 2 4
    carm 0 compare four one two --format json
    json_is '[.runs[].busy_threads]' '[1,2,4]'
    json_is '.points | map([.name, .steps[2].speedup, .steps[2].efficiency, .obstacle])' \
        '[["(whole run)",3,0.75,null],["read",1,0.25,"serial code"],["solve",4,1,null]]'
    carm 0 compare one four --scaling
    prints '^read +1.00 s +1.00x +25% +serial code$'
    carm 0 compare one two four --format csv
    prints '^solve,2,4,2,1,$'
    store_threads again 1 8
    carm 1 compare one again --scaling
    says "no scaling to show"
    carm 2 compare one two four --fail-if-slower 1
}
