#!/usr/bin/env bats
# A run is complete only if no work was missed: each child is followed, or named with the reason.
# shellcheck disable=SC2016,SC2154
load helpers

whole() {
    profile --aggregation global "$@"
}

# is_followed SCENARIO: with and without regions.
is_followed() {
    for program in children children_marked; do
        whole -- "$PROGRAMS/$program" "$1"
        equal "$status" 0
        flops_are global 1100
        is_clean_run
    done
}

# is_flagged TEXT: the run is incomplete, for that one reason.
is_flagged() {
    holds '.metadata.complete == false'
    warns_once "$1"
}

@test "children of _Fork, clone and a raw system call are followed" {
    is_followed by_underscore_fork
    is_followed by_syscall
    is_followed by_clone
}

@test "so is one of the program's own fork instruction" {
    needs_engine
    is_followed by_instruction
}

@test "without the engine, that one is flagged" {
    needs_engine
    whole --backend clock -- "$PROGRAMS/children" by_instruction
    is_flagged "forked by a system call that passes libc by"
}

@test "children with an emptied environment are followed" {
    is_followed by_exec_without_environment
    is_followed by_execveat_without_environment
    is_followed by_spawn_without_environment
    is_followed by_system_without_environment
    whole -- env -i sh -c 'env -i "$0" child' "$PROGRAMS/children"
    flops_are global 100
}

@test "but one that the program's own exec instruction starts is flagged" {
    needs_engine
    whole -- "$PROGRAMS/children" by_exec_instruction_without_environment
    is_flagged "called exec by a system call of its own"
}

@test "followed children see the environment that they were given" {
    whole -- env -i A=b printenv
    equal "$output" A=b
    whole -- env -i A=b LD_PRELOAD=libm.so.6 printenv
    equal "$output" $'A=b\nLD_PRELOAD=libm.so.6'
    whole -- env LD_PRELOAD=libm.so.6 sh -c 'printenv LD_PRELOAD; "$0" child' "$PROGRAMS/children"
    equal "$output" libm.so.6
    flops_are global 100
}

@test "a static child is named, however it is started" {
    cp "$PROGRAMS/header_only_static" fixed
    printf '#!%s\n' "$PWD/fixed" >script
    chmod +x script
    for command in ./fixed 'PATH=$PWD:$PATH env fixed' ./script; do
        whole -- sh -c "\"\$0\" child; $command" "$PROGRAMS/children"
        flops_are global 100
        is_flagged "fixed was not measured: it is linked statically"
        is_incomplete global
    done
    "$CARM" report --aggregation global --format json | jq -e '.points[0].quality | index("incomplete")'
}

@test "an exec that fails flags nothing" {
    cp "$PROGRAMS/header_only_static" busy
    # The kernel refuses to run a file that is open for writing.
    whole -- sh -c '"$0" child; ./busy 7>>busy || echo refused' "$PROGRAMS/children"
    [[ $output == refused ]] || skip "this kernel runs it all the same"
    is_clean_run
}

@test "a setuid child is named" {
    cp "$(command -v id)" privileged
    { chown 65534 privileged && chmod u+s privileged && [[ $(./privileged -u) == 65534 ]]; } ||
        skip "no setuid program can be made here"
    whole -- sh -c '"$0" child; ./privileged -u' "$PROGRAMS/children"
    equal "$output" 65534
    is_flagged "privileged was not measured: it is set-user-ID"
}

@test "so is the child of a program that has become another user" {
    for program in children children_marked; do
        whole -- "$PROGRAMS/$program" as_other_user
        ((status != 77)) || skip "it needs root"
        flops_are global 1000
        is_flagged "it runs as another user"
        says "$program (process "
    done
}

@test "and a process that shares its parent's memory" {
    whole -- "$PROGRAMS/children" by_clone_with_shared_memory
    is_flagged "cloned a process that shares its memory"
}

@test "and a child that outlives the command, even before its first region" {
    whole -- "$PROGRAMS/children" left_behind
    is_flagged "children (pid "
    whole -- "$PROGRAMS/children_marked" left_behind
    is_flagged "it was still running when the command ended"
}

@test "a child without LD_PRELOAD is flagged, unless it is left out on purpose" {
    whole -- sh -c '"$0" child; env -u LD_PRELOAD "$0" child' "$PROGRAMS/children"
    is_flagged "it was started with LD_PRELOAD unset"
    whole -- sh -c '"$0" child; CARM_RUN_ID=0 "$0" child' "$PROGRAMS/children"
    flops_are global 100
    is_clean_run
}

@test "a program is counted whatever its name" {
    for name in mca_x fish.x fish time make; do
        cp "$PROGRAMS/children" "$name"
        whole -- "./$name" by_underscore_fork
        flops_are global 1100
        is_clean_run
    done
}

@test "so is a library" {
    needs_engine
    echo 'double twice(double x) { return x + x; }' >library.c
    echo 'double twice(double); int main(void) { for (int i = 0; i < 50; i++) twice(i); }' >main.c
    for name in mlx5_model psmile mpi_utils gomp_helpers; do
        cc -O1 -shared -fPIC library.c -o "lib$name.so"
        cc -O1 main.c "./lib$name.so" -o main
        whole -- ./main
        flops_are global 50
    done
}

@test "a shell is known in any folder, and flagged if it does the work itself" {
    cp "$(command -v bash)" bash
    profile --aggregation rank -- ./bash -c '"$0" child; true' "$PROGRAMS/children"
    holds '.points | length == 1'
    is_clean_run
    whole -- sh -c '"$0" child; ./bash -c "for ((i = 0; i < 200000; i++)); do :; done"' "$PROGRAMS/children"
    is_flagged "did work of its own"
}

@test "a serial program in a Slurm step of several tasks is complete" {
    SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 whole -- "$PROGRAMS/children" child
    flops_are global 100
    is_clean_run
}
