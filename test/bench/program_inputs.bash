# The files that the cases of programs.txt start with. make_inputs writes them to the current folder.
# shellcheck disable=SC2016

# An input that needs a missing tool is left out, and the cases that read it are then skipped.
if_installed() {
    if command -v "$1" >/dev/null; then
        "$@"
    fi
}

make_texts() {
    cp /usr/share/common-licenses/GPL-3 text
    sed 's/Program/Work/; 40,44d' text >edited
    sed '$a The end.' text >extended
    diff -u text edited >text.patch || true
    tr -cs '[:alpha:]' '\n' <text >words
    sort -u words >sorted
    tr -cs '[:alpha:]' '\n' <edited | sort -u >sorted2
    awk 'BEGIN { for (i = 1; i <= 20000; i++) print (i * 7919) % 100003 }' >numbers
    awk '{ printf "%d\t%s\t%.3f\n", NR, $1, NR / 7 }' sorted >table
    cat text numbers words table numbers text numbers >large
    printf '%s\n' 'a b' 'b c' 'a d' 'd c' >edges
    printf 'Grüße aus Köln, façade, naïve\n' >utf8
    echo '{"runs": [{"name": "a", "flops": 2e9, "s": 0.5}, {"name": "b", "flops": 9e9, "s": 4}]}' >data.json
    echo '<runs><run name="a">2</run><run name="b">9</run></runs>' >data.xml
    printf '%s\n' '.TH ROOF 1' '.SH NAME' 'roof \- draws a roofline' '.SH DESCRIPTION' '.TS' 'l n.' \
        $'peak\t59.5' '.TE' '.EQ' 'x sup 2 over y' '.EN' '.PS' 'box "L1"; arrow; circle "L2"' '.PE' >roof.1
    printf '%s\n' '=head1 NAME' '' 'roof - draws a B<roofline>' '' '=head1 SYNOPSIS' '' ' roof FILE' >roof.pod
    printf '%s\n' 'Zone Test/Lab 1:00 - LAB' >zone.txt
    printf '%s\n' '$set 1' '1 Hello' '2 Goodbye' >messages.txt
    printf '%s\n' 'lab|a terminal,' $'\tam, cols#80, lines#24, bel=^G,' >terminal.txt
    mkdir -p home tree/deep/er empty parts
    cp text words tree
    cp table tree/deep/er
    cp words tree/deep/twin
    ln -s tree/deep link
    printf '%s\n' '#!/bin/sh' 'wc -w text' >parts/count
    chmod +x parts/count
}

make_sources() {
    cat >sum.c <<'END'
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) double harmonic(int n)
{
    double sum = 0;
    for (int i = 1; i <= n; i++)
        sum += 1.0 / i;
    return sum;
}
int main(int argc, char **argv)
{
    printf("%.12f\n", harmonic(argc > 1 ? atoi(argv[1]) : 1000));
    return 0;
}
END
    cat >sort.cpp <<'END'
#include <algorithm>
int median(int *values, int n) { std::sort(values, values + n); return values[n / 2]; }
END
    printf '%s\n' 'program p' 'real(8) :: a(100)' 'a = 2' 'print *, sum(a * a)' 'end' >sum.f90
    printf '%s\n' 'package main' 'func main() {' 'println( 6*7 ) }' >sum.go
    cat >Sum.java <<'END'
public class Sum {
    public static void main(String[] arguments) {
        System.out.println(java.util.stream.LongStream.range(0, 3000000).parallel().map(i -> i % 7).sum());
    }
}
END
    printf '%s\n' 'all: one two' 'one two:' $'\tsort -o $@ words' >Makefile
    printf '%s\n' 'rule sort' '  command = sort -o $out $in' 'build one: sort words' >build.ninja
    printf '%s\n' 'file(SHA256 text digest)' 'execute_process(COMMAND wc -l text)' 'message(${digest})' >script.cmake
    echo 'long strtol(string, hide(addr), int);' >prototypes.conf
    cat >atoms.lmp <<'END'
lattice fcc 0.84
region cube block 0 5 0 5 0 5
create_box 1 cube
create_atoms 1 box
mass * 1
velocity all create 1.5 2718 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1 1
fix motion all nve
run 40
write_dump all custom atoms.dump id x y z modify sort id format float %.17g
END
}

make_binaries() {
    gcc -O1 -g -c sum.c
    gcc -O1 -S sum.c
    gcc sum.o -o sum
    ar rcD libsum.a sum.o
    gcc --coverage sum.c -o covered
    ./covered >/dev/null
    gcc -pg sum.c -o sampled
    ./sampled >/dev/null
    if_installed javac Sum.java
}

make_archives() {
    tar -cf tree.tar tree
    gzip -k text edited
    for compressor in bzip2 xz "zstd -q"; do
        # shellcheck disable=SC2086
        if_installed $compressor -k text edited
    done
    if_installed zip -qr tree.zip tree
    mkdir -p package/DEBIAN
    printf '%s\n' 'Package: roof' 'Version: 1.0' 'Architecture: all' 'Maintainer: Nobody <nobody@localhost>' \
        'Description: a test' >package/DEBIAN/control
    cp text package
    dpkg-deb --root-owner-group --build package roof.deb >/dev/null
    if_installed mke2fs -q -t ext4 -O ^has_journal -d tree disk.img 512k >/dev/null
    write_pdf >page.pdf
}

# Poppler makes up for the table of offsets that this leaves out.
write_pdf() {
    local page='BT /F 14 Tf 20 100 Td (The roofline) Tj ET 10 10 m 80 80 l 190 80 l S'
    cat <<END
%PDF-1.4
1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
2 0 obj << /Type /Pages /Kids [3 0 R] /Count 1 >> endobj
3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 200 150] /Contents 4 0 R
/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >> endobj
4 0 obj << /Length ${#page} >> stream
$page
endstream endobj
trailer << /Root 1 0 R /Size 5 >>
END
}

make_inputs() {
    make_texts
    make_sources
    make_binaries
    make_archives
    find . -exec touch -h -d "@$SOURCE_DATE_EPOCH" {} +
}
