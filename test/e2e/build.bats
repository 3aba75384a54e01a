#!/usr/bin/env bats
# The build's check of its dependencies, and its optional parts.
# shellcheck disable=SC2030,SC2031,SC2154
load helpers

SOURCES=$BATS_TEST_DIRNAME/../..

# build WORD...: runs make with a build folder of this test's, and the headers in headers/ first.
build() {
    run --separate-stderr env -u MAKEFLAGS make -s -C "$SOURCES" BUILD="$PWD/build" \
        CPPFLAGS="-I$PWD/headers" CFLAGS= "$@"
}

header() {
    install -D /dev/stdin "headers/$1" <<<"$2"
}

@test "make names every dependency that is missing or too old, before it compiles anything" {
    header json-c/json.h '#define JSON_C_VERSION "0.13.1"'
    header microhttpd.h '#define MHD_VERSION 0x00095900'
    header hwloc.h '#define HWLOC_API_VERSION 0x00010b00'
    header cairo.h '#include <not-installed.h>'
    header gnutls/gnutls.h '#define GNUTLS_VERSION "3.10.0"'
    header Zydis/Zydis.h '#define ZYDIS_VERSION 0x0004000100000000ULL'
    build -j2
    equal "$status" 2
    says "json-c is 0.13.1, and 0.14 or later is needed; install it (Debian: libjson-c-dev)"
    says "libmicrohttpd is 0.9.59, and 0.9.71 or later"
    says "hwloc is too old"
    says "cairo 1.16 or later is missing"
    says "make WITH_CAIRO=no"
    equal "$(grep -c '^  ' <<<"$stderr")" 4
    equal "$(find build -name '*.c.o')" ""
}

@test "make refuses a compiler that is not there, and a choice that is not yes or no" {
    build CC=no-such-cc
    says "'no-such-cc' cannot compile C"
    build WITH_PAPI=0
    says "WITH_PAPI must be yes or no"
}

@test "the runtime is built for the Zydis that LDFLAGS leads to" {
    needs_engine
    cc -shared -x c /dev/null -Wl,-soname,libZydis.so.4.9 -o libZydis.so
    build --dry-run LDFLAGS="-L$PWD" "$PWD/build/obj/preload/engine/x86_64/decode.c.o"
    [[ $output == *'-DZYDIS_SONAME='?'"libZydis.so.4.9"'* ]]
}

@test "the recipes for conda and Spack have this version" {
    version=$("$CARM" --version | grep -oE '[0-9.]+$')
    grep -F "version: \"$version\"" "$SOURCES/scripts/packaging/conda/recipe.yaml"
    grep -F "version(\"$version\")" "$SOURCES/scripts/packaging/spack_repo/carm/packages/carm/package.py"
}

@test "doctor lists the parts of this build, with the versions that pkg-config knows" {
    run "$CARM" doctor
    output=$(tr -s ' \n' ' ' <<<"$output")
    [[ $output == *"Figures SVG, PNG and PDF PAPI included"* ]]
    for package in hwloc json-c libsodium cairo; do
        [[ $output == *"$package $(pkg-config --modversion $package),"* ]]
    done
}

# Only the files that ask for the choice are compiled again, since all of them take half a minute.
build_without_optional_parts() {
    for name in cairo.h papi.h perfmon/pfmlib.h perfmon/pfmlib_perf_event.h; do
        header $name '#error "not installed"'
    done
    mkdir build
    cp -r "$BUILD/obj" build
    build WITH_CAIRO=no WITH_PAPI=no "$PWD/build/obj/checked-cairo_no-papi_no"
    equal "$status" 0
    find build/obj -name '*.o' -exec touch {} +
    (cd "$SOURCES" && grep -rlE --include='*.c' 'WITH_(CAIRO|PAPI)|<(cairo|papi|perfmon)' \
        cli common daemon preload) | sed 's|.*|build/obj/&.o|' | xargs rm -f
    # The choice is remembered.
    build -j2
    equal "$status" 0
    CARM=$PWD/build/bin/carm
}

@test "without cairo and PAPI, carm does the rest, and says what it lacks" {
    build_without_optional_parts
    [[ $(ldd "$CARM") != *cairo* ]]
    run "$CARM" doctor
    [[ $output =~ Figures\ +left\ out && $output =~ PAPI\ +left\ out && $output != *libpfm* ]]

    scenario regions simple
    flops_are a 1000
    "$CARM" report -o report.html
    run --separate-stderr -1 "$CARM" report -o report.png
    says "has no cairo, so it cannot write png"
    run --separate-stderr -1 "$CARM" benchmark --output-fmt plot
    says "has no cairo, so it cannot draw a plot"
    "$CARM" benchmark --test arithmetic --data-type f64 --instruction add --threads 1 --test-time 0.001
    equal "$(find . -name '*.png')" ""

    has_engine || return 0
    fake_cpu icx 8
    CARM_PMU=icx counted papi --data-type f64 -- f64x4:1000
    totals_are 8000 96000
}
