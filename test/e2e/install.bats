#!/usr/bin/env bats
# make install and uninstall, the man pages and the completion. scripts/packaging/check-install
# tests the tarball and the package.
# shellcheck disable=SC2016,SC2154
load stored

SOURCES=$BATS_TEST_DIRNAME/../..

# The product is built, and another test may be running it.
run_make() {
    run --separate-stderr env -u MAKEFLAGS make -s -C "$SOURCES" BUILD="$BUILD" --assume-old all "$@"
}

commands() {
    "$CARM" --help | awk '/^  [a-z]/ { print $1 }'
}

# completes EXPECTED WORD...: what bash offers for the last word, sorted.
completes() {
    equal "$(bash -c 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _carm "$1"
        printf "%s\n" "${COMPREPLY[@]}" | LC_ALL=C sort -u | paste -sd " "' \
        "$SOURCES/scripts/packaging/completion.bash" "$CARM" "${@:2}")" "$1"
}

# zsh_completes TYPED EXPECTED: the command line after a Tab, in a real interactive zsh.
zsh_completes() {
    equal "$(PATH=$BUILD/bin:$PATH timeout 30 zsh -f "$BATS_TEST_DIRNAME/complete.zsh" "$PWD/functions" "$1")" "$2"
}

@test "an installation works from any prefix, and uninstall leaves only what is the user's" {
    local prefix="$PWD/my 'own' prefix"
    mkdir -p "$prefix/share/carm" "$prefix/share/man/man1"
    touch "$prefix/share/carm/result" "$prefix/share/man/man1/carm-other.1"
    run_make install PREFIX="$prefix"
    equal "$status" 0
    CARM=$prefix/bin/carm profile -- "$EXAMPLES/stencil" 10 1
    equal "$status" 0
    flops_are stencil 400
    run_make uninstall PREFIX="$prefix"
    equal "$(find "$prefix" -type f -printf '%f\n' | sort | paste -sd ' ')" "carm-other.1 result"
    run_make uninstall PREFIX="$prefix"
    says "has put nothing into"
    run_make install PREFIX=relative
    says "is no absolute path"
}

@test "DESTDIR stages files that are readable by all and do not name it" {
    umask 077
    run_make install DESTDIR="$PWD/stage" PREFIX=/opt/carm
    equal "$status" 0
    equal "$(find stage ! -perm -o+r)" ""
    equal "$(grep -rlF -e "$PWD/stage" -e @BINDIR@ stage --exclude='*.md')" ""
    [[ -x stage/opt/carm/bin/carmd && -f stage/opt/carm/include/carm.h ]]
    grep -q '^ExecStart=.*/opt/carm/bin/carmd' stage/opt/carm/share/systemd/user/carmd.service
    [[ $(stage/opt/carm/bin/Paraver_CARM.py --version) == "$("$CARM" --version)" ]]
}

@test "the module file finds its installation after a move, and keeps libraries off the path" {
    needs_program modulecmd
    run_make install PREFIX="$PWD/first"
    mv first "$PWD/new place"
    unset LD_LIBRARY_PATH MANPATH
    eval "$(MODULEPATH="$PWD/new place/share/modulefiles" modulecmd bash load carm)"
    equal "$(type -P carm)" "$PWD/new place/bin/carm"
    equal "$MANPATH" "$PWD/new place/share/man:"
    equal "${LD_LIBRARY_PATH:-}" ""
    cc -E -x c - <<<'#include <carm.h>' >/dev/null
    python3 -B -c 'import carm'
}

@test "each command has a man page, without warnings, that has each of its options" {
    needs_program groff
    run_make install PREFIX="$PWD/usr"
    render() { groff -man -ww -Tascii -P-cbou -rLL=200n "usr/share/man/man1/$1.1" 2>>warnings; }
    for command in $(commands); do
        render carm | grep -F "carm-$command(1)"
        output=$(render "carm-$command")
        prints "^ +carm-$command - [a-z]"
        for option in $("$CARM" "$command" --help | grep -oE '^  (-., )?--[a-z-]+' | grep -oE -- '--.*'); do
            prints "^ {7}(-., )?$option( |$)"
        done
    done
    output=$(render carm-compare)
    prints '^ {7}--fail-if-slower PCT$'
    equal "$(<warnings)" ""
}

@test "bash completes commands, options, choices and runs, and runs no name" {
    edit='.metadata.run_id = "50f0000000000000"' store_run solver a:1:1:1
    edit='.metadata.run_id = "50f1111111111111"' store_run '$(touch ran)' a:1:1:1
    completes "compare convert" co
    completes "--fail-if-more-bytes --fail-if-slower" compare --fail
    completes "pdf png" report --format p
    completes "pdf png" report --format = p
    completes "x86_avx x86_avx2 x86_avx512" profile --isa x86 x86_a
    completes "50f0000000000000 50f1111111111111 last solver" report --top 3 ""
    completes "" report -o ""
    completes "" profile -- ./app --back
    completes "--gui-host" gui --gui-h
    [[ ! -e ran ]]
}

@test "zsh completes commands, options, choices and runs" {
    needs_program zsh
    install -D "$SOURCES/scripts/packaging/completion.zsh" functions/_carm
    store_run solver a:1:1:1
    zsh_completes "carm conv" "carm convert "
    zsh_completes "carm compare --fail-if-s" "carm compare --fail-if-slower="
    zsh_completes "carm report --format ht" "carm report --format html "
    zsh_completes "carm report so" "carm report solver "
    zsh_completes "carm profile --isa x86 arm_n" "carm profile --isa x86 arm_neon "
    zsh_completes "carm profile --isa x86 --merge" "carm profile --isa x86 --merge-runs "
    zsh_completes "carm profile -- carm conv" "carm profile -- carm convert "
    zsh_completes "carm benchmark --ld-st" "carm benchmark --ld-st-ratio="
    zsh_completes "carmd --gui-de" "carmd --gui-debug "
}
