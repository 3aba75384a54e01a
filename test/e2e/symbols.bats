#!/usr/bin/env bats
# Files that cannot give up their names cost a run those names, and nothing else.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154
load helpers

profile_app() {
    profile --aggregation loop -- "$@" </dev/null
    equal "$status" 0
}

# The first point has its name from the symbol table, and no line.
has_name_alone() {
    holds '.points[0].code | (.function | startswith("double evaluate<Term<40")) and
        (.loop | startswith("0x")) and (has("source") | not)'
}

has_address_alone() {
    holds '.points[0].code.function | test("^app\\+0x[0-9a-f]+$")'
}

# link_to_fifo STRIP_OPTION: makes app, whose debug file has its reader wait for a writer.
link_to_fifo() {
    needs_engine
    echo x >app.debug
    objcopy "$1" --add-gnu-debuglink=app.debug "$PROGRAMS/templates" app
    rm app.debug
    mkfifo app.debug
}

has_lookup() {
    lookup=$(pgrep -x -P "$collector" carmd-lookup)
}

is_gone() {
    [[ $(ps -o stat= -p "$1") != [RSDT]* ]]
}

# bats test_tags=address
@test "damaged debug sections cost the lines, with a warning" {
    needs_engine
    start_collector
    head -c 5000 /dev/zero | tr '\0' '\377' >ones
    for section in info abbrev line; do
        objcopy --update-section ".debug_$section=ones" "$PROGRAMS/templates" app
        profile_app ./app
        warns_once "the debug information of $PWD/app is damaged"
        has_name_alone
    done
    equal "$(grep -c "stored in" carmd.log)" 3
}

@test "so does debug information that does not fit the memory" {
    needs_engine
    head -c 120M /dev/zero >zeros
    objcopy --update-section .debug_info=zeros "$PROGRAMS/templates" large
    objcopy --compress-debug-sections=zlib large app
    under=(prlimit --data=100000000)
    profile_app ./app
    warns_once "too little memory to read $PWD/app"
    has_name_alone
}

@test "a lookup that hangs on the lines is given up, and the names stay" {
    link_to_fifo --strip-debug
    CARM_LOOKUP_TIMEOUT=2 profile_app ./app
    warns_once "took over 2 s, so its functions lack source lines"
    has_name_alone
}

# bats test_tags=thread
@test "a lookup that is stopped is given up too, and leaves no process" {
    link_to_fifo --strip-all
    CARM_LOOKUP_TIMEOUT=2 start_collector
    start_profile --aggregation function -- ./app
    wait_until has_lookup
    kill -STOP "$lookup"
    end_profile
    warns_once "took over 2 s, so its functions have addresses for names"
    has_address_alone
    run -1 pgrep -P "$collector"
    grep -q "stored in" carmd.log
}

@test "a lookup ends with its collector" {
    link_to_fifo --strip-all
    start_collector
    start_profile --aggregation function -- ./app
    wait_until has_lookup
    kill -KILL "$profiler" "$collector"
    wait_until is_gone "$lookup"
}

@test "a program that has become a FIFO is not waited for" {
    needs_engine
    cp "$PROGRAMS/templates" app
    profile_app sh -c './app; /bin/rm app; CARM_RUN_ID=0 mkfifo app'
    warns_once "has changed since it ran"
    has_address_alone
}

@test "a service whose own file was replaced still finds names" {
    needs_engine
    cp "$CARMD" carmd
    CARMD=./carmd start_collector
    rm carmd
    cp /bin/false carmd
    profile_app "$PROGRAMS/templates"
    is_clean_run
    holds '.points[0].code.source | test("templates.cpp:")'
    grep -q "stored in" carmd.log
}

@test "the lookup of a collector that starts after the command is no part of the run" {
    needs_engine
    under=(prlimit --nofile=16)
    profile_app "$PROGRAMS/templates"
    is_clean_run
    holds '.metadata.num_ranks == 1 and (.points[0].code.source | test("templates.cpp:"))'
    nothing_is_unfinished
}
