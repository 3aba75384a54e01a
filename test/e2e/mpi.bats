#!/usr/bin/env bats
# One runtime under Open MPI and MPICH.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load helpers

# on_two_ranks MPI [OPTION...] -- COMMAND...
on_two_ranks() {
    local mpi=$1 options=()
    needs_program "mpirun.$mpi"
    for (( ; ; )); do
        shift
        [[ $1 != -- ]] || break
        options+=("$1")
    done
    profile "${options[@]}" -- "mpirun.$mpi" -np 2 "${@:2}"
    equal "$status" 0
}

# points_are MPI MODE JSON: [label, FLOPs, least seconds, ranks, threads, calls] for each point.
points_are() {
    on_two_ranks "$1" --app-name app --aggregation "$2" -- "$PROGRAMS/hybrid_$1" two_by_two
    is_clean_run
    equal "$(record '[.points[] | [.label, .num_ranks, .num_threads, .calls]]')" \
        "$(jq -nc "$3 | map([.[0], .[3:][]])")"
    holds "[[.points, $3] | transpose[] | .[0].runtime_s >= .[1][2]] | all"
    ! has_engine || equal "$(record '[.points[].total_flops]')" "$(jq -nc "$3 | map(.[1])")"
    holds '.metadata | [.num_ranks, .total_threads, .threads_per_rank] == [2, 4, 2]'
}

all_five_modes() {
    points_are "$1" global '[["app", 21111, 0.5, 2, 4, 12]]'
    # The threads ran side by side, so the point has the slowest one's time.
    holds ".points[0].runtime_s == $(jq -s 'map(select(.type == "row")) | group_by([.rank, .thread]) |
        map(map(.time_ns) | add) | max / 1e9' data/carm/test/runs/*)"
    points_are "$1" rank '[["app_rank0", 6011, 0.3, 1, 2, 6], ["app_rank1", 15100, 0.5, 1, 2, 6]]'
    points_are "$1" thread '[
        ["app_rank0_thread0", 2001, 0.2, 1, 1, 3], ["app_rank0_thread1", 4010, 0.3, 1, 1, 3],
        ["app_rank1_thread0", 6100, 0.4, 1, 1, 3], ["app_rank1_thread1", 9000, 0.5, 1, 1, 3]]'
    points_are "$1" region_merged '[["app_first", 20000, 0.4, 2, 4, 8], ["app_second", 1111, 0.1, 2, 4, 4]]'
    points_are "$1" region_per_thread '[
        ["app_rank0_thread0_first", 2000, 0.1, 1, 1, 2], ["app_rank0_thread0_second", 1, 0.1, 1, 1, 1],
        ["app_rank0_thread1_first", 4000, 0.2, 1, 1, 2], ["app_rank0_thread1_second", 10, 0.1, 1, 1, 1],
        ["app_rank1_thread0_first", 6000, 0.3, 1, 1, 2], ["app_rank1_thread0_second", 100, 0.1, 1, 1, 1],
        ["app_rank1_thread1_first", 8000, 0.4, 1, 1, 2], ["app_rank1_thread1_second", 1000, 0.1, 1, 1, 1]]'
}

waiting_is_not_counted() {
    needs_engine
    on_two_ranks "$1" -- "$PROGRAMS/hybrid_$1" barrier 0
    bytes=$(record 'point("a").total_bytes')
    on_two_ranks "$1" -- "$PROGRAMS/hybrid_$1" barrier 500
    holds "point(\"a\") | .runtime_s >= 0.5 and .total_flops == 0 and
        (.total_bytes / $bytes - 1 | fabs) < 0.02"
    is_clean_run
}

# The first variable that the runtime reads is wrong, so a right rank can only have come from MPI.
ranks_come_from_mpi() {
    local misled=(env OMPI_COMM_WORLD_RANK=7)
    on_two_ranks "$1" --aggregation rank -- "${misled[@]}" "$PROGRAMS/hybrid_$1" plain_init
    flops_are rank0 1000
    flops_are rank1 2000
    on_two_ranks "$1" --aggregation rank -- "${misled[@]}" "$PROGRAMS/plugin_host" \
        "$PROGRAMS/hybrid_$1.so" main plain_init
    flops_are rank1 2000
    on_two_ranks "$1" --aggregation region_per_thread -- "${misled[@]}" "$PROGRAMS/ranks_$1"
    equal "$(record '[.points[] | [.label, .calls]]')" \
        '[["rank0_thread0_padded name",1],["rank1_thread0_padded name",2]]'
}

@test "Open MPI: 2 ranks of 2 threads give the right points in all five modes" {
    all_five_modes openmpi
}

@test "MPICH: 2 ranks of 2 threads give the right points in all five modes" {
    all_five_modes mpich
}

@test "Open MPI: a wait at a barrier changes the bytes by under 2%" {
    waiting_is_not_counted openmpi
}

@test "MPICH: a wait at a barrier changes the bytes by under 2%" {
    waiting_is_not_counted mpich
}

@test "Open MPI: ranks come from C, from a private plugin and from Fortran" {
    ranks_come_from_mpi openmpi
}

@test "MPICH: ranks come from C, from a private plugin and from Fortran" {
    ranks_come_from_mpi mpich
}

@test "sedov-papi computes the same under carm, and its work does not depend on the split" {
    export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
    sedov=("$EXAMPLES/sedov-papi" --size 64 --steps 50)
    native=$(mpirun -np 2 "${sedov[@]}" 2>/dev/null)
    profile -- mpirun -np 2 "${sedov[@]}"
    equal "$status:$output" "0:$native"
    is_clean_run
    holds '(.points | length) == 6 and point("corner_forces").num_threads == 4 and
        point("energy_balance").num_threads == 2'
    has_engine || return 0
    flops=$(record 'point("corner_forces").total_flops')
    OMP_NUM_THREADS=1 profile -- "${sedov[@]}"
    holds "(point(\"corner_forces\").total_flops / $flops - 1 | fabs) < 0.05"
}
