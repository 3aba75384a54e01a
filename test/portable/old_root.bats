#!/usr/bin/env bats
# The portable tarball in a root that holds only glibc 2.28 and a shell, for a user who is not root.
# shellcheck disable=SC2016,SC2034,SC2154
load tarball

ROOT=$BATS_FILE_TMPDIR/root
OLDEST_SYSROOT=$BUILD/portable/apart/x86_64-conda-linux-gnu/sysroot

setup_file() {
    unpack
    mkdir -p "$ROOT"/{bin,lib64,shell/{bin,lib}}
    cp -P "$SYSROOT"/lib64/*.so* "$ROOT/lib64"
    # The shell's own libraries are where only it looks.
    cp "$TOOLS/bin/bash" "$ROOT/shell/bin"
    cp "$TOOLS"/lib/{libreadline.so.8,libtinfo*.so.6} "$ROOT/shell/lib"
    ln -s /shell/bin/bash "$ROOT/bin/sh"
    old_cc --sysroot "$OLDEST_SYSROOT" -idirafter "$SYSROOT/usr/include" \
        "$BATS_TEST_DIRNAME/threads.c" -o "$BATS_FILE_TMPDIR/threads"
}

# Sets $root to the words that enter the root, as a container does: with this process's
# environment, and with the host's /proc, /sys and /dev. The caller adds what else it mounts.
enter_root() {
    root=(bwrap --die-with-parent --unshare-user --dev /dev --bind /proc /proc --ro-bind /sys /sys
        --tmpfs /tmp --ro-bind "$BATS_FILE_TMPDIR/threads" /threads)
    for folder in bin lib64 shell; do
        root+=(--ro-bind "$ROOT/$folder" "/$folder")
    done
}

# Sets $inside to the words that run a line of shell there, with the test's folder as home.
log_in() {
    enter_root
    inside=(env -i HOME=/home/user "PATH=/opt/my tools/bin:/bin" "${root[@]}"
        --ro-bind "$UNPACKED" "/opt/my tools" --bind "$PWD" /home/user --chdir /home/user /bin/sh -c)
    if ((EUID == 0)); then
        chmod o+x "$BATS_RUN_TMPDIR"
        chown nobody .
        inside=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "${inside[@]}")
    fi
    RECORDS=.local/share/carm/test/applications.jsonl
}

needs_newer_host() {
    [[ $(readelf -V "$RUNTIME") == *GLIBC_2.3[0-9]* ]] ||
        skip "this host's own build needs no more than glibc 2.28"
}

# succeeds LINE
succeeds() {
    run --separate-stderr -0 "${inside[@]}" "$1"
}

@test "the root has glibc 2.28 and no program but the shell, and its user is not root" {
    log_in
    succeeds '/lib64/libc.so.6; echo /* /bin/* "user $EUID"'
    [[ ${lines[0]} == *"version 2.28." ]]
    [[ ${lines[-1]} == "/bin /dev /home /lib64 /opt /proc /shell /sys /threads /tmp /bin/sh user "[1-9]* ]]
}

@test "carm measures a roof, counts threads exactly, writes reports and serves the dashboard" {
    log_in
    succeeds 'carm benchmark --name test --data-type f64 --test-time 0.005 --mem-target L1 L2'
    jq -se 'any(.type == "arithmetic") and any(.type == "memory")' .local/share/carm/test/benchmarks.jsonl
    has_file '.local/share/carm/test/plots/*.png'

    succeeds 'carm profile --machine-name test --app-name "" --aggregation region_merged --backend dbi -- /threads'
    is_clean_run
    equal "$(record 'point("add") | [.total_flops, .num_threads]')" "[150000000,3]"
    succeeds 'carm profile --machine-name test --app-name "" --ignore-regions --aggregation function --backend dbi -- /threads'
    flops_are add 150000000

    succeeds 'carm report -o report.html && carm report -o report.pdf && carm report --format json'
    jq -e '.points[0].verdict' <<<"$output"
    grep -q 'What to fix' report.html
    pdftotext report.pdf - | grep 'Arithmetic intensity'
    pdffonts report.pdf | grep DejaVuSans

    in_background "${inside[@]}" 'exec carm gui --gui-host 127.0.0.1 --gui-port 0' >gui.log 2>&1
    wait_until grep -q 'token=' gui.log
    url=$(grep -om 1 'http://127.0.0.1:[0-9]*/?token=[^ ]*' gui.log)
    fetch() { curl --silent --fail --noproxy '*' "${url%/\?*}$1?${url##*\?}"; }
    fetch /api/v1/machines | grep newest_run
    fetch /libraries.js | grep -c Chart.js
}

@test "carm measures the machine's rates, whose kernels have streaming stores and walks in C" {
    log_in
    succeeds 'carm benchmark --name test --test arithmetic --instruction add --data-type f64 \
        --threads 1 --test-time 0.001 --rates yes'
    jq -se 'any(.machine_rates // {} | has("line_streamed") and has("branch_miss"))' \
        .local/share/carm/test/benchmarks.jsonl
}

@test "carm doctor finds the engine exact there" {
    log_in
    succeeds 'carm doctor'
    [[ $output =~ Kind\ +portable ]]
}

@test "carm on this host profiles a program in that root, if its folder is mounted there" {
    enter_root
    profile --backend dbi -- "${root[@]}" --ro-bind "$UNPACKED" "$UNPACKED" --bind "$PWD" "$PWD" /threads
    equal "$status" 0
    flops_are add 150000000
    is_clean_run
}

@test "without that folder the program still runs, and carm says why it is not measured" {
    enter_root
    profile -- "${root[@]}" /bin/sh -c '/threads && echo ran'
    equal "$output" ran
    says "cannot read carm's library"
}

@test "in a root that is too old for the runtime, the program still runs, and carm says why" {
    needs_newer_host
    enter_root
    CARM=$BUILD/bin/carm profile -- "${root[@]}" --ro-bind "$BUILD" "$BUILD" --bind "$PWD" "$PWD" \
        /bin/sh -c '/threads && echo ran'
    equal "$output" ran
    says "it has glibc 2.28, and this build of carm needs 2.3"
}

@test "the tarball's runtime also counts in a container with glibc 2.17" {
    enter_root
    profile --backend dbi -- "${root[@]}" --ro-bind "$OLDEST_SYSROOT/lib64" /lib64 \
        --ro-bind "$UNPACKED" "$UNPACKED" --bind "$PWD" "$PWD" /bin/sh -c 'echo /lib64/libc-*; /threads'
    equal "$output" /lib64/libc-2.17.so
    flops_are add 150000000
    is_clean_run
}

@test "the loader of glibc 2.17 goes on without a runtime that needs more" {
    needs_newer_host
    enter_root
    CARM=$BUILD/bin/carm profile -- "${root[@]}" --ro-bind "$OLDEST_SYSROOT/lib64" /lib64 \
        --ro-bind "$BUILD" "$BUILD" /bin/sh -c '/threads && echo ran'
    equal "$output" ran
    says "cannot be preloaded"
}
