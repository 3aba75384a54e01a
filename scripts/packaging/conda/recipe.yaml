# A recipe for rattler-build. It builds the tarball of `make dist`; docs/installing.md has the commands.
context:
  version: "0.1.0"

package:
  name: carm
  version: ${{ version }}

source:
  path: ../../../build/carm-${{ version }}.tar.gz

build:
  number: 0
  skip: not linux
  script: build.sh

requirements:
  build:
    - gcc_${{ target_platform }} 12.*
    - sysroot_${{ target_platform }} 2.28.*
    - binutils
    - make
  host:
    - cairo
    - elfutils
    - gnutls
    - json-c
    - libhwloc
    - libmicrohttpd
    - libsodium
    - libstdcxx
    - msgpack-c
    - papi
    - zeromq
    - zlib
  run:
    - libstdcxx

tests:
  - script:
      - carm doctor
      - carmd --version

about:
  summary: Places a program on the Cache-Aware Roofline Model, and says what limits each part
  license: MIT
  license_file: LICENSE
