#!/usr/bin/env bash
# rattler-build runs this in the unpacked sources.
set -euo pipefail

# conda-forge has no Zydis, so the package gets the one of Debian's libzydis-dev, as the portable
# tarball does.
if [[ $(uname -m) == x86_64 ]]; then
    mkdir zydis
    cp -r /usr/include/{Zydis,Zycore} zydis
    cp -P /usr/lib/x86_64-linux-gnu/libZydis.so* zydis
    cp -P zydis/libZydis.so.* "$PREFIX/lib"
    install -D -m 644 /usr/share/doc/libzydis-dev/copyright "$PREFIX/share/doc/carm/licenses/zydis"
fi

# The libraries' files for pkg-config ask for many more packages than a shared link needs.
# BUILD is given because conda's compilers set a variable of that name.
make -s -j"$CPU_COUNT" install BUILD=build PREFIX="$PREFIX" LDFLAGS="$LDFLAGS -Lzydis" \
    PACKAGE_CFLAGS="-isystem zydis -isystem $PREFIX/include/cairo" \
    PACKAGE_LIBS="-lzmq -lmsgpack-c -ljson-c -lsodium -ldw -lelf -lz -lhwloc -lmicrohttpd -lgnutls -lcairo"
