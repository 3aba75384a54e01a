#!/usr/bin/env bats
# The program cannot tell that it is measured, and its numbers hold nothing of the runtime's.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load helpers

whole() {
    profile --aggregation global "$@"
}

@test "a program has its own threads, descriptors, children and libraries, and no others" {
    native=$("$PROGRAMS/guest" look_around)
    [[ $native == "threads 1"*"single-threaded 1"*"no children 1"*"libzmq 0, libstdc++ 0"* ]]
    for backend in auto clock; do
        whole --backend "$backend" -- "$PROGRAMS/guest" look_around
        equal "$output" "$native"
        is_clean_run
    done
}

@test "so it has under carm env, where it starts the sender by itself" {
    start_collector
    native=$("$PROGRAMS/guest" look_around)
    run --separate-stderr -0 sh -c 'eval "$("$0" env --machine-name test --app-name "" --aggregation global)"
        exec "$1" look_around' "$CARM" "$PROGRAMS/guest"
    equal "$output" "$native"
    wait_until has_records 1
    flops_are global 1000
}

@test "one sender serves all of a host's processes, and ends with the run" {
    start_profile -- sh -c 'for _ in 1 2 3; do "$0" run_until_signalled & done
        echo "$CARM_RUN_ID" >run_id; until [ -e go ]; do sleep 0.05; done; pkill -P $$; wait' \
        "$PROGRAMS/lifecycle"
    senders() {
        for pid in $(pgrep -x carm-sender); do
            grep -qsxz "CARM_RUN_ID=$(<run_id)" "/proc/$pid/environ" && echo "$pid"
        done | wc -l
    }
    has_three_ledgers_and_a_sender() {
        [[ -s run_id && $(find tmp run -name 'ledger-*' | wc -l) -ge 3 && $(senders) != 0 ]]
    }
    wait_until has_three_ledgers_and_a_sender
    equal "$(senders)" 1
    touch go
    end_profile
    equal "$(senders)" 0
    flops_are a 3000
}

@test "nothing calls the program's allocator while it runs" {
    for backend in auto clock; do
        whole --backend "$backend" -- "$PROGRAMS/guest" own_allocator
        equal "$status" 0
    done
}

@test "a plugin may bring its own libstdc++" {
    echo 'int only_here(void) { return 7; }' | cc -shared -fPIC -x c - -Wl,-soname,libstdc++.so.6 -o libstdc++.so.6
    echo 'int only_here(void); int seven(void) { return only_here(); }' >plugin.c
    cc -shared -fPIC plugin.c ./libstdc++.so.6 -Wl,-rpath,"$PWD" -o plugin.so
    echo '#include <dlfcn.h>
        int main(void) { return !dlopen("./plugin.so", RTLD_NOW); }' | cc -x c - -ldl -o host
    whole -- ./host
    equal "$status" 0
}

@test "a program may enter a user namespace" {
    unshare --user true || skip "user namespaces are refused"
    whole -- unshare --user true
    equal "$status" 0
}

@test "a debugger stops at its breakpoint, and the program goes on" {
    needs_program gdb
    debug=(gdb -q -nx -batch -ex 'break with_breakpoint' -ex run -ex backtrace -ex continue
        --args "$PROGRAMS/guest" with_breakpoint)
    "${debug[@]}" 2>&1 | grep -q "went on" || skip "ptrace is refused"
    whole -- "${debug[@]}"
    [[ $output == *"#0  with_breakpoint"*"#1 "*" main "*"went on"*"exited normally"* ]]
}

@test "mlockall locks the program's memory, and not the runtime's" {
    run "$PROGRAMS/guest" lock_memory
    ((status != 77)) || skip "ulimit -l is too low"
    native_kb=$output
    whole -- "$PROGRAMS/guest" lock_memory
    equal "$status" 0
    # The runtime's code and Zydis are locked. Its tables would be hundreds of megabytes.
    ((output >= native_kb && output < native_kb + 8192))
    flops_are global 1000
}

@test "the counters of 128 threads leave the program all its descriptors" {
    (($(ulimit -Hn) >= 4096)) || skip "the hard limit on descriptors is low"
    fake_cpu amd64_fam19h_zen3 6
    ulimit -Sn 1024
    native=$("$PROGRAMS/guest" open_files 128 3>&- 4>&-)
    under=(sh -c 'exec "$@" 3>&- 4>&-' - "${under[@]}")
    whole --backend papi -- "$PROGRAMS/guest" open_files 128
    equal "$output" "$native"
    [[ $stderr == *"backend papi"* && $stderr != *"could not open"* ]]
}

@test "under a hard limit they leave it most of half, and threads that get none are flagged" {
    fake_cpu amd64_fam19h_zen3 6
    ulimit -n 256
    whole --backend papi -- "$PROGRAMS/guest_regions" open_files 128
    equal "$status" 0
    # Half is the most that is moved aside, and an eighth the most that PAPI takes.
    ((output >= 256 / 2 - 256 / 8 - 16))
    says "a thread could not open its counters"
}

@test "a spin loop is waiting, and adds no bytes however long it spins" {
    needs_engine
    scenario guest_regions spin 0
    bytes=$(record 'point("step").total_bytes')
    scenario guest_regions spin 300
    flops_are step 1024
    # Each thread loads and stores 512 doubles, and calls one function.
    holds "point(\"step\").total_bytes | . == $bytes and . >= 2 * 512 * 16 and . < 2 * 512 * 16 + 256"
    holds 'point("step").time_parts_s | .waiting > 10 * .own'
}

@test "an empty region says that its time is mostly the runtime's" {
    scenario guest_regions empty_regions 100000
    holds 'point("empty") | .calls == 100000 and (.quality | index("time-inflated") != null)'
    says "measuring added an estimated"
}

@test "short sleeps between regions are not the regions' time off the CPU" {
    # On its own CPU and at the highest priority, nothing else takes the thread off it.
    chrt --fifo 1 true || skip "real-time priority is refused"
    under=(chrt --fifo 1)
    scenario guest_regions naps_between
    holds 'point("awake") | .time_parts_s.off_cpu < .runtime_s / 4'
}

@test "512 short threads with regions are all counted" {
    scenario guest_regions short_threads 512
    flops_are a 512000
    is_clean_run
}

@test "the check of the runtime's layers finds a call upwards, a circle and a CPU's name" {
    check=$BATS_TEST_DIRNAME/../../scripts/check-layers
    mkdir -p sources/{base,threads} objects/{base,threads}
    add_file() {
        echo "$2" >"sources/$1"
        cc -c "sources/$1" -o "objects/$1.o"
    }
    add_file base/a.c 'void a(void) {}'
    add_file threads/b.c 'void a(void), c(void); void b(void) { a(); c(); }'
    add_file threads/c.c 'void c(void) {}'
    run -0 "$check" sources objects
    add_file base/a.c 'void c(void); void a(void) { c(); }'
    run -1 "$check" sources objects
    equal "$output" "base/a.c uses threads/c.c, which is not below it"
    add_file base/a.c 'void a(void) {}'
    add_file threads/c.c 'void b(void); void c(void) { b(); }'
    run -1 "$check" sources objects
    [[ $output == "a circle of calls"*threads/b.c* ]]
    add_file threads/c.c 'void c(void) {} /* x86 */'
    run -1 "$check" sources objects
    [[ $output == "names a CPU outside its folder: threads/c.c"* ]]
}

@test "an emulator delivers the timer's signal, and Valgrind finds nothing of ours to report" {
    needs_program "qemu-$(uname -m)"
    needs_program valgrind
    whole -- "qemu-$(uname -m)" "$PROGRAMS/whole" shares 100
    equal "$status" 0
    whole -- valgrind -q --error-exitcode=9 "$PROGRAMS/children" child
    equal "$status" 0
}

@test "under a small ulimit -v, two thirds stay the program's" {
    # It needs 16 MB for the buffer, and about 3 for itself.
    whole -- sh -c 'ulimit -v 30000; dd if=/dev/zero of=/dev/null bs=16M count=1'
    equal "$status" 0
    says "a thread of dd was not measured: there was no memory for its tables; raise ulimit -v"
    [[ $stderr != *region* ]]
}
