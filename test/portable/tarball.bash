# What the tests of the portable tarball share. It is unpacked once for each file, to a path with a
# space.
# shellcheck disable=SC2034,SC2154
load ../e2e/helpers

SOURCES=$BATS_TEST_DIRNAME/../..
TOOLS=$BUILD/portable/tools
SYSROOT=$TOOLS/x86_64-conda-linux-gnu/sysroot
UNPACKED="$BATS_FILE_TMPDIR/my tools"
CARM=$UNPACKED/bin/carm
BUNDLED=$UNPACKED/lib/carm/bundled

unpack() {
    local version
    version=$(grep -oE '[0-9]+(\.[0-9]+)+' "$SOURCES/common/base/version.h")
    mkdir "$BATS_FILE_TMPDIR/unpacked"
    tar -xf "$BUILD/carm-$version-linux-x86_64.tar.gz" -C "$BATS_FILE_TMPDIR/unpacked"
    # This fails unless it held one folder.
    mv "$BATS_FILE_TMPDIR"/unpacked/* "$UNPACKED"
}

# old_cc WORD...: compiles for glibc 2.28, with the tarball's header.
old_cc() {
    "$TOOLS/bin/x86_64-conda-linux-gnu-gcc" -O2 -pthread -I "$UNPACKED/include" "$@"
}
