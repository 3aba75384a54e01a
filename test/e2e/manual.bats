#!/usr/bin/env bats
# Runs the commands of the README and the tutorial, in a copy of what they work on.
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
