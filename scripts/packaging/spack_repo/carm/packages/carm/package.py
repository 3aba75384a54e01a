"""A recipe for Spack 1.0 and later. docs/installing.md has the commands."""

import os
from typing import List

from spack_repo.builtin.build_systems.makefile import MakefilePackage

from spack.package import (
    Prefix,
    Spec,
    depends_on,
    license,
    requires,
    resource,
    variant,
    version,
    which,
)


class Carm(MakefilePackage):
    """Places a program on the Cache-Aware Roofline Model, and says what limits each part."""

    # The tarball of `make dist`, in the folder that spack is run from.
    url = f"file://{os.getcwd()}/carm-0.1.0.tar.gz"
    manual_download = True

    license("MIT")

    version("0.1.0")

    variant("cairo", default=True, description="Write figures as SVG, PNG and PDF")
    variant("papi", default=True, description="Read hardware counters through PAPI and libpfm4")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # carmd demangles names with libstdc++
    depends_on("pkgconfig", type="build")
    depends_on("elfutils@0.176:")
    depends_on("gnutls@3.6:")
    depends_on("hwloc@2:")
    depends_on("json-c@0.14:")
    depends_on("libmicrohttpd@0.9.71: +https")
    depends_on("libsodium@1.0.16:")
    depends_on("libzmq@4.2.1: +libsodium")
    depends_on("msgpack-c@3.1:")
    depends_on("zlib-api")
    depends_on("cairo@1.16: +fc +ft +pdf +png +svg", when="+cairo")
    depends_on("libpfm4", when="+papi")
    depends_on("papi@6:", when="+papi")

    # The runtime loads Zydis with dlopen, and Spack's own package builds only a static library.
    depends_on("cmake", type="build", when="target=x86_64:")
    depends_on("zycore-c", when="target=x86_64:")
    resource(
        name="zydis",
        url="https://github.com/zyantific/zydis/archive/refs/tags/v4.1.1.tar.gz",
        sha256="45c6d4d499a1cc80780f7834747c637509777c01dca1e98c5e7c0bfaccdb1514",
        placement="zydis",
        when="target=x86_64:",
    )

    def edit(self, spec: Spec, prefix: Prefix) -> None:
        if not spec.satisfies("target=x86_64:"):
            return
        cmake = which("cmake", required=True)
        cmake(
            "-Szydis",
            "-Bzydis/build",
            f"-DCMAKE_INSTALL_PREFIX={prefix}",
            "-DCMAKE_INSTALL_LIBDIR=lib",
            "-DCMAKE_BUILD_TYPE=Release",
            "-DZYAN_SYSTEM_ZYCORE=ON",
            "-DZYDIS_BUILD_SHARED_LIB=ON",
            "-DZYDIS_BUILD_DOXYGEN=OFF",
            "-DZYDIS_BUILD_EXAMPLES=OFF",
            "-DZYDIS_BUILD_TOOLS=OFF",
        )
        cmake("--build", "zydis/build", "--target", "install")

    @property
    def build_targets(self) -> List[str]:
        # Spack's compiler wrapper gives the runtime the search path by which it finds libraries.
        return [
            f"PREFIX={self.prefix}",
            f"CPPFLAGS=-I{self.prefix.include}",
            f"LDFLAGS=-L{self.prefix.lib}",
            "WITH_CAIRO=" + ("yes" if self.spec.satisfies("+cairo") else "no"),
            "WITH_PAPI=" + ("yes" if self.spec.satisfies("+papi") else "no"),
        ]

    @property
    def install_targets(self) -> List[str]:
        return ["install", *self.build_targets]
