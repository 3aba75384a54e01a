#!/usr/bin/env bats
# What the portable tarball holds, and what it asks of a host.
# shellcheck disable=SC2154
load tarball

setup_file() {
    unpack
}

# for_each_binary COMMAND...: runs it with each ELF file's path added.
for_each_binary() {
    local file magic count=0
    while IFS= read -r file; do
        LC_ALL=C read -r -n 4 magic <"$file" || continue
        [[ $magic == $'\x7fELF' ]] || continue
        "$@" "$file" || return
        ((++count))
    done < <(find "$UNPACKED"/{bin,lib} -type f)
    ((count > 20))
}

@test "no file needs a symbol newer than GLIBC_2.28" {
    for_each_binary readelf --wide --version-info >versions
    equal "$(grep -oE 'Name: GLIBC_[^ ]+' versions | cut -d _ -f 2- | cat - <(echo 2.28) | sort -V | tail -n 1)" 2.28
}

@test "every library comes from the tarball or from glibc, whatever LD_LIBRARY_PATH offers" {
    mkdir offered
    cp "$BUNDLED"/lib*.so* offered
    LD_LIBRARY_PATH=$PWD/offered for_each_binary ldd >found
    grep -qF "libcairo.so.2 => $UNPACKED/" found
    # carm benchmark makes the runner's kernels.so.
    equal "$(grep -F '=>' found | grep -vF "=> $UNPACKED/" | awk '{ print $1 }' | sort -u |
        grep -vxE 'lib(c|m|dl|rt|pthread|resolv|util)\.so\.[0-9]|kernels\.so')" ""
}

@test "no file names the folder that it was built in" {
    equal "$(grep -rlF "$(realpath "$BUILD")" "$UNPACKED")" ""
}

@test "it has the header, bindings, man pages, completions and the module file" {
    cd "$UNPACKED"
    ls include/carm.h lib/carm/{python/carm.py,fortran/carm.f90,julia/Carm.jl} share/doc/carm/LICENSE \
        share/man/man1/carm{,-profile}.1 share/bash-completion/completions/carm \
        share/zsh/site-functions/_carm share/modulefiles/carm/*
}

@test "each bundled file belongs to a package whose licence is there" {
    local file package licenses=$UNPACKED/share/doc/carm/licenses
    for file in "$BUNDLED"/lib*.so* "$BUNDLED"/fonts/*; do
        [[ $file != *.carm && $file != *Zydis* ]] || continue
        package=$(grep -lF -e "\"lib/${file##*/}\"" -e "\"fonts/${file##*/}\"" "$TOOLS"/conda-meta/*.json)
        package=${package##*/}
        package=${package%-*-*}
        grep -q "^$package " "$licenses/BUNDLED.txt"
        [[ $(find "$licenses/$package" -type f -size +0) ]]
    done
    ls "$licenses"/{zydis/copyright,binutils_impl_linux-64/COPYING3,chart.js.md}
}
