#!/usr/bin/env bats
# The portable tarball on this host, from a path with a space: with the program's own libraries, and
# with both MPIs.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load tarball
load ../e2e/hosts

GUESTS=(libZydis.so.4.0 libpapi.so.7.2 libpfm.so.4)

setup_file() {
    unpack
    cc -I "$UNPACKED/include" "$BATS_TEST_DIRNAME/own_libraries.c" -ldl -o "$BATS_FILE_TMPDIR/own_libraries"
}

# gets_its_own [OPTION...]: the program opens libraries of its own that are named like bundled ones.
gets_its_own() {
    local soname sonames=("${GUESTS[@]}" libzmq.so.5 libhwloc.so.15 libstdc++.so.6)
    mkdir own
    for soname in "${sonames[@]}"; do
        cc -shared -x c - -Wl,-soname,"$soname" -o "own/$soname" <<<'int is_the_programs;'
    done
    LD_LIBRARY_PATH=$PWD/own profile "$@" -- "$BATS_FILE_TMPDIR/own_libraries" "${sonames[@]}" libmsgpack-c.so.2
    equal "$status" 0
    equal "$(uniq -c <<<"$output" | xargs)" "6 its own 1 none"
    holds 'point("start").calls == 1'
}

bundled_in_program() {
    grep -oE 'bundled/.*' <<<"$stderr" | cut -d / -f 2 | LC_ALL=C sort -u | xargs
}

@test "the program gets its own libraries, beside the engine's Zydis" {
    gets_its_own --backend dbi
    equal "$(bundled_in_program)" libZydis.so.4.0.carm
}

@test "the program gets its own libraries, beside the runtime's PAPI and libpfm4" {
    fake_cpu icx 8
    gets_its_own --backend papi
    equal "$(bundled_in_program)" "libZydis.so.4.0.carm libpapi.so.7.2.carm libpfm.so.4.carm"
}

@test "a program that links PAPI is counted with that one" {
    fake_cpu icx 8
    LD_DEBUG=files LD_DEBUG_OUTPUT=$PWD/loaded counted papi --data-type f64 -- f64x4:1000
    totals_are 8000 96000
    log=$(grep -l 'needed by .*/counted' loaded.*)
    grep -q 'calling init: .*libpapi' "$log"
    run -1 grep 'calling init: .*/bundled/libp' "$log"
}

@test "a program that does not link PAPI is counted with the bundled one" {
    fake_cpu icx 8
    mkdir programs
    cc -O2 -D_GNU_SOURCE -fopenmp -DPAPI_hl_region_{begin=carm_region_begin,end=carm_region_end} \
        "$SOURCES/test/e2e/programs/counted.c" -Wl,-z,lazy,--warn-unresolved-symbols,--export-dynamic \
        -o programs/counted 2>/dev/null
    PROGRAMS=$PWD/programs LD_DEBUG=files LD_DEBUG_OUTPUT=$PWD/loaded \
        counted papi --data-type f64 -- f64x4:1000
    totals_are 8000 96000
    grep -q 'calling init: .*/bundled/libpapi' loaded.*
}

@test "the program's environment gets nothing of the bundle" {
    env >before
    profile -- env
    equal "$(grep -vxFf before <<<"$output" | grep -oE '^[A-Z][A-Za-z_]*=' | grep -v CARM_ | sort | xargs)" \
        "ASAN_OPTIONS= LD_PRELOAD= OMPI_MCA_orte_launch_agent= PRTE_MCA_plm_ssh_no_tree_spawn= PRTE_MCA_prte_launch_agent="
    [[ $output != *bundled* ]]
}

# Each host has a temporary folder of its own, and only the senders can carry the counts.
counts_on_two_hosts() {
    start_cluster
    use_mpi "$1"
    hide_results node1 node2
    profile --aggregation rank -- "${mpirun[@]}" "$PROGRAMS/hybrid_$1" plain_init
    equal "$status" 0
    is_clean_run
    equal "$(record '[.points[] | [.host, .total_flops]]')" '[["node1",1000],["node2",2000]]'
}

@test "one runtime serves Open MPI, on two hosts" {
    counts_on_two_hosts openmpi
}

@test "one runtime serves MPICH, on two hosts" {
    counts_on_two_hosts mpich
}
