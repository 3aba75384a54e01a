#!/usr/bin/env bats
# Runs the commands of the README and of the manual's task pages, in a copy of what they work on.
# shellcheck disable=SC2016,SC2154
load stored

SOURCES=$BATS_TEST_DIRNAME/../..

# The lines of sh blocks, and those after a prompt in console blocks.
commands_of() {
    awk '/^```/ { kind = kind ? "" : substr($0, 4) "."; next }
        (kind == "sh." && !/^#/ && NF) || (kind == "console." && (is_continued || sub(/^\$ /, ""))) {
            is_continued = sub(/\\$/, "")
            printf "%s%s", $0, is_continued ? "" : "\n" }' "$SOURCES/$1"
}

# Writes each block of Python whose first line is a comment that names a file.
write_scripts_of() {
    awk '/^```/ { is_first = $0 == "```python"; file = ""; next }
        is_first && /^# [a-z]+\.py$/ { file = $2 }
        { is_first = 0 }
        file { print >file }' "$SOURCES/$1"
}

# Prints "PAGE#ANCHOR" for each heading, as GitHub names them.
anchors_of() {
    awk 'FNR == 1 { is_code = 0 } /^```/ { is_code = !is_code }
        !is_code && sub(/^#+ /, "") {
            $0 = tolower($0); gsub(/[^a-z0-9_ -]/, ""); gsub(/ /, "-"); print FILENAME "#" $0 }' "$@"
}

# Prints the target of each link to a file, as a path from the top of the tree.
links_of() {
    awk '{ folder = FILENAME; sub(/[^\/]*$/, "", folder)
        for (rest = $0; match(rest, /\]\([^):]*\)/); rest = substr(rest, RSTART + RLENGTH)) {
            link = substr(rest, RSTART + 2, RLENGTH - 3)
            print (link ~ /^#/ ? FILENAME link : sub(/^\.\.\//, "", link) ? link : folder link) } }' "$@"
}

# carm as it is, but for a benchmark that is short and a dashboard that is local and soon ends.
make_stand_in() {
    install -D /dev/stdin build/bin/carm <<END
#!/usr/bin/env bash
case \$1 in
benchmark) exec "$CARM" "\$@" --test-time 0.005 --mem-test-sizes auto auto auto 64MiB --isa $1 ;;
gui)
    touch gui.log
    "$CARM" "\$@" --gui-host 127.0.0.1 --gui-port 0 >gui.log 2>&1 &
    until grep -q 'token=' gui.log; do kill -0 \$! && sleep 0.05 || exit; done
    kill \$! && wait \$! ;;
*) exec "$CARM" "\$@" ;;
esac
END
}

# follow PAGE: each command must succeed, unless its comment says "exits with N".
follow() {
    local command expected count=0
    needs_engine
    needs_cpu_flag avx2
    needs_program patch
    mkdir work && cd work || return
    cp -r "$SOURCES"/{examples,include} .
    write_scripts_of "$1"
    make_stand_in "x86 x86_avx2"
    for name in app triad; do
        ln -s "$EXAMPLES/triad" $name
    done
    while IFS= read -r command; do
        echo "\$ $command"
        case $command in
        # These build or install carm, and scripts/packaging/check-install tests that.
        scripts/*) [[ -x $SOURCES/${command%% *} ]] ;;
        "git clone"* | "cd carm"* | sudo* | make | make\ -j* | make\ [a-z]* | "make  "*) ;;
        *)
            expected=$(sed -n 's/.*#.*exits with \([0-9]*\).*/\1/p' <<<"$command")
            run env -u MAKEFLAGS -u OUT PATH="$PWD/build/bin:$PATH" timeout 100 bash -c "$command" </dev/null
            equal "$status" "${expected:-0}"
            ((++count))
            ;;
        esac
    done < <(commands_of "$1")
    ((count > 0))
}

@test "the README's commands work" {
    follow README.md
}

@test "the tutorial's commands work, and find and remove its bottleneck" {
    follow docs/tutorial.md
    local point='.points[] | select(.name == "multiply_transposed")'
    carm 0 report before --format json
    # Where other processes take the CPU, that is rightly the point's limit.
    json_is "$point | [.flops, .mostly != null or any(.findings[]; .cause == \"strided\")]" '[80000000,true]'
    carm 0 report after --format json
    json_is "$point | [.flops, any(.findings[]; .cause == \"strided\")]" '[80000000,false]'
    [[ -s power.html && -s power.pdf ]]
}

@test "the Python page's script has the FLOPs of its arithmetic" {
    find_python numpy
    install -D /dev/stdin bin/python3 <<<"#!/bin/sh
exec $(command -v "$python") \"\$@\""
    export PATH=$PWD/bin:$PATH PYTHONPATH=$SOURCES/bindings/python PYTHONDONTWRITEBYTECODE=1
    follow docs/python.md
    carm 0 report heat --format json
    # 50 sweeps of 998 x 998 cells at 4 FLOPs, and 2 x 1000^3. The libraries add a few of their own.
    json_is '[.points[] | {(.name): .flops}] | add | [.sweep / 199200800, .product / 2e9] |
        map(. >= 1 and . < 1.02)' '[true,true]'
}

@test "the CI page's gate fails on a build that moves more bytes" {
    follow docs/ci.md
    prints "fail: multiply moves more bytes"
}

@test "every link of the manual leads to a file and a heading, and the README lists every page" {
    cp -r "$SOURCES"/{README.md,LICENSE,docs,examples,include} .
    local link pages=(README.md examples/README.md docs/*.md)
    equal "$(links_of "${pages[@]}" | grep '#' | grep -vxFf <(anchors_of "${pages[@]}"))" ""
    for link in $(links_of "${pages[@]}" | cut -d '#' -f 1 | sort -u); do
        ls -d "$link" >/dev/null
    done
    equal "$(printf '%s\n' docs/*.md | grep -vxFf <(links_of README.md))" ""
}
