#!/usr/bin/env bats
# The markers of other tools, and carm's bindings for other languages.
# shellcheck disable=SC2016,SC2154
load helpers

SOURCES=$BATS_TEST_DIRNAME/../..

needs_likwid() {
    [[ -e /usr/include/likwid-marker.h ]] || skip "LIKWID is not installed"
}

@test "LIKWID's markers are regions, and give the program their time and calls" {
    needs_likwid
    for program in markers markers_clang; do
        needs_built $program
        scenario $program likwid
        equal "$(record '[.points[] | [.label, .calls]]')" '[["a",3]]'
        flops_are a 3000
        is_clean_run
    done
    scenario markers likwid 1
    warns_once "resets a LIKWID region"
}

@test "LIKWID's regions may overlap" {
    needs_likwid
    scenario markers likwid_overlapping
    all_flops_are a 222 b 2220 c 22200
    equal "$(record '[.points[].calls]')" '[2,2,2]'
    is_clean_run
    profile --aggregation global -- "$PROGRAMS/markers" likwid_overlapping
    flops_are global 22222
}

@test "the Fortran example with LIKWID's markers has the counts that it expects" {
    [[ -e $EXAMPLES/triad-likwid ]] || skip "LIKWID's Fortran module is not installed"
    for threads in 1 2 8; do
        OMP_WAIT_POLICY=passive OMP_NUM_THREADS=$threads profile -- "$EXAMPLES/triad-likwid"
        equal "$output" "expected: 40000000 FLOPs, 480000000 bytes"
        flops_are triad 40000000
        ! has_engine || holds 'point("triad").total_bytes / 480e6 | . >= 1 and . < 1.001'
        is_clean_run
    done
}

@test "Kokkos's kernels and regions go by their labels, and its output stays as it is" {
    needs_built kokkos_kernels
    scenario kokkos_kernels
    equal "$output" "$("$PROGRAMS/kokkos_kernels")"
    all_flops_are shift 3000 dot 2000 solve 5000
    holds 'point("shift").calls == 3'
    is_clean_run
}

@test "a Kokkos that loads its tool gets the runtime, unless the user has chosen another" {
    scenario markers kokkos_loads_tool
    all_flops_are pushed 1010 own 11 "$(printf 'x%.0s' {1..1024})" 1000
    is_clean_run
    KOKKOS_TOOLS_LIBS="the user's" scenario markers kokkos_loads_tool
    equal "$output" "the user's"
    KOKKOS_PROFILE_LIBRARY=other scenario markers kokkos_loads_tool
    equal "$output" "no tool"
    profile -- env
    [[ $output != *KOKKOS* ]]
}

@test "markers that are looked up in their own library are seen, and other lookups are unchanged" {
    scenario markers looked_up 0 libpapi.so PAPI_hl_region_begin PAPI_hl_region_end
    flops_are a 1000
    is_clean_run
    scenario markers other_lookups
    needs_likwid
    scenario markers looked_up 0 liblikwid.so likwid_markerStartRegion likwid_markerStopRegion
    flops_are a 1000
}

@test "carm-roofline's markers are seen where they are linked into the program" {
    for program in linked_markers linked_markers_exported; do
        scenario $program twice
        flops_are twice 2000
        is_clean_run
    done
    profile --backend clock -- "$PROGRAMS/linked_markers" twice
    holds 'point("twice").calls == 2'
}

@test "a program's own functions of that name go on running, and get a warning" {
    scenario linked_markers_own twice
    warns_once "defines carm_region_begin itself"
}

@test "a C++ guard ends its region when an exception leaves the scope" {
    needs_built tbb_loops
    "$PROGRAMS/tbb_loops" throws
    scenario tbb_loops throws
    holds '.points | length == 1 and .[0].calls == 1 and (.[0].label | endswith("buffer 1"))'
    ! has_engine || holds '.points[0].total_flops == 1000'
    is_clean_run
}

@test "the Fortran module marks regions, and does nothing without carm" {
    needs_built with_module
    equal "$("$PROGRAMS/with_module")" "done"
    scenario with_module
    all_flops_are inner 2000 outer 2000
    is_clean_run
}

@test "pip installs the Python module without a network, and it does nothing without carm" {
    find_python pip
    export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PWD/site
    "$python" -m pip install --quiet --no-index --no-cache-dir --target site "$SOURCES/bindings/python"
    equal "$("$python" "$SOURCES/test/e2e/programs/with_module.py")" False
    profile -- "$python" "$SOURCES/test/e2e/programs/with_module.py"
    equal "$output" True
    all_flops_are named 100 grün 1100 bare 10 "by hand" 1
    is_clean_run
}
