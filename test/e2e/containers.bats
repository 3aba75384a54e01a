#!/usr/bin/env bats
# Programs that the runtime cannot be loaded into, as in a container with another C library.
# test/portable/old_root.bats has the same with a real old glibc.
# shellcheck disable=SC2016,SC2034,SC2154
load helpers

SOURCES=$BATS_TEST_DIRNAME/programs

# A copy of carm whose runtime needs a version that no glibc has, in place of its newest one. The
# loader then finds none of the symbols of that version, just as an old one would not.
carm_of_the_future() {
    local newest
    newest=$(readelf -V "$RUNTIME" | grep -o 'GLIBC_2\.[0-9]*' | sort -V | tail -n 1)
    mkdir -p future/lib
    cp -r "$BUILD/bin" future
    LC_ALL=C sed "s/${newest/./\\.}\\x00/GLIBC_2.99\\x00/" "$RUNTIME" >future/lib/libcarm_preload.so
    CARM=$PWD/future/bin/carm
}

runs_unchanged() {
    profile -- "$@" one "" "t w o" <<<input
    equal "$status" 7
    equal "$output" "[one][][t w o]input"
}

@test "a program whose glibc is too old runs unchanged, and carm says why it is not measured" {
    carm_of_the_future
    cc "$SOURCES/echo_all.c" -o app
    runs_unchanged ./app
    says "$PWD/app"
    says "it has $(getconf GNU_LIBC_VERSION), and this build of carm needs 2.99"
}

@test "it also runs if a library calls hooks before the runtime's constructor" {
    carm_of_the_future
    cc -shared -fPIC -pthread "$SOURCES/early_thread.c" -o early.so
    cc "$SOURCES/echo_all.c" -Wl,--no-as-needed "$PWD/early.so" -o app
    runs_unchanged ./app
    says "needs 2.99"
}

@test "a script runs too, and the user's own LD_PRELOAD stays" {
    carm_of_the_future
    printf '#!/bin/sh\necho "$0 $1 $LD_PRELOAD"\n' >script
    chmod +x script
    LD_PRELOAD=$PROGRAMS/plugin1.so profile -- ./script word
    equal "$output" "./script word $PROGRAMS/plugin1.so"
}

@test "where carm profile is out of reach, the runtime says why itself" {
    carm_of_the_future
    cc "$SOURCES/echo_all.c" -o app
    run --separate-stderr -7 env LD_PRELOAD="$PWD/future/lib/libcarm_preload.so" ./app one </dev/null
    equal "$output" "[one]"
    says "carm: warning: $PWD/app is not measured: it has glibc"
}

@test "a program on musl runs unchanged, and the run that lacks it is not complete" {
    needs_program musl-gcc
    musl-gcc "$SOURCES/echo_all.c" -o app
    runs_unchanged sh -c '"$0" simple >/dev/null </dev/null; ./app "$@"' "$PROGRAMS/regions"
    says "its C library is not glibc"
    flops_are a 1000
    holds '.metadata.complete == false'
}

@test "Apptainer's own programs are left out, and a container that hides the runtime is explained" {
    install -D "$(type -P awk)" libexec/apptainer/bin/starter
    printf '#!/bin/sh\nlibexec/apptainer/bin/starter "BEGIN { while (++i < 1e6); print i }"\n' >apptainer
    chmod +x apptainer
    profile -- ./apptainer exec image.sif ./app
    equal "$output" 1000000
    says "the runtime was not loaded in the container"
    says "mount carm's folder at the same path"
    nothing_is_stored
}
