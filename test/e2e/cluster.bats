#!/usr/bin/env bats
# Jobs on several hosts.
# shellcheck disable=SC2016,SC2034,SC2154
# bats file_tags=imports
load helpers
load hosts

ranks_are_on_their_hosts() {
    equal "$status" 0
    is_clean_run
    equal "$(record '[.points[] | [.label, .host]]')" '[["rank0","node1"],["rank1","node2"]]'
    flops_are rank0 1000
    flops_are rank1 2000
}

# With the results folder hidden, only TCP can have carried the counts.
needs_no_flags() {
    start_cluster
    use_mpi "$1"
    hide_results node1 node2
    set_link node2 down
    profile -v4 --aggregation rank -- "${mpirun[@]}" sh -c \
        'echo "$CARM_KEY$OMPI_CARM_KEY" >key; pgrep -a --ns $$ --nslist net . >>hosts/command_lines
        exec "$0" plain_init' "$PROGRAMS/hybrid_$1"
    ranks_are_on_their_hosts
    key=$(grep -m 1 -oE '^[0-9a-f]{64}' key)
    grep -aq node2 hosts/command_lines
    run -1 grep -af <(echo "$key") hosts/command_lines - <<<"$stderr"
    nothing_is_unfinished
}

@test "Open MPI: ranks on other hosts need no flags, and the key is on no command line" {
    needs_no_flags openmpi
}

@test "MPICH: ranks on other hosts need no flags, and the key is on no command line" {
    needs_no_flags mpich
}

@test "Open MPI: the user's -x, env list, launch agent and second program all work" {
    start_cluster
    use_mpi openmpi
    export GREETING=hello
    brief=("$PROGRAMS/job" brief)
    profile --aggregation rank -- mpirun.openmpi -x GREETING -host node1 -np 1 "${brief[@]}" : \
        -x GREETING -host node2 -np 1 "${brief[@]}"
    ranks_are_on_their_hosts
    equal "$output" $'hello\nhello'
    profile --aggregation rank -- "${mpirun[@]}" --mca mca_base_env_list GREETING "${brief[@]}"
    ranks_are_on_their_hosts
    equal "$output" $'hello\nhello'
    # With this radix, node1's daemon starts node2's.
    OMPI_MCA_routed_radix=1 OMPI_MCA_orte_launch_agent="env GREETING=agent orted" profile --aggregation rank -- \
        "${mpirun[@]}" "${brief[@]}"
    ranks_are_on_their_hosts
    equal "$output" $'agent\nagent'
}

@test "Open MPI 5: daemons that would start each other do not get a broken agent" {
    [[ -n ${OPEN_MPI_5:-} ]] || skip "OPEN_MPI_5 does not name its mpirun"
    start_cluster
    hide_results node1 node2
    PRTE_MCA_plm_ssh_agent=$PWD/hosts/ssh PRTE_MCA_rml_base_radix=1 profile --aggregation rank -- \
        "$OPEN_MPI_5" -host node1,node2 -np 2 "$PROGRAMS/job" brief
    ranks_are_on_their_hosts
}

@test "a launcher inside a script opens no port, and its ranks report through the results folder" {
    start_cluster
    use_mpi openmpi
    echo "echo \"network: \$CARM_NETWORK\"; ${mpirun[*]} $PROGRAMS/job brief" >script
    profile --aggregation rank -- sh script
    ranks_are_on_their_hosts
    equal "$output" "network: "
    nothing_is_unfinished
}

@test "Slurm: srun needs no flags, also where it is told to export nothing" {
    start_slurm
    hide_results node1 node2
    profile --aggregation rank -- srun --nodes 2 "$PROGRAMS/job" brief
    ranks_are_on_their_hosts
    SLURM_EXPORT_ENV=NONE profile --aggregation rank -- srun --nodes 2 "$PROGRAMS/job" brief
    ranks_are_on_their_hosts
    profile -- srun --nodes 2 sh -c '[ "$SLURM_PROCID" = 1 ] || exec "$0" brief' "$PROGRAMS/job"
    warns_once "rank 1 of 2 never reported"
}

start_steps() {
    start_cluster
    use_mpi "$1"
    export CARM_LISTEN=tcp://10.2.0.9
    [[ -z ${2:-} ]] || hide_results node1 node2
    start_profile -- "${mpirun[@]}" "$PROGRAMS/job" in_steps
    wait_until test -s ready.0 -a -s ready.1
}

@test "Open MPI: a partition that heals loses nothing" {
    start_steps openmpi hidden
    set_link node2 down
    touch go
    wait_until test -s went.1
    wait_until on node2 sh -c 'ls /var/tmp/carm-spool-*/*.spool'
    set_link node2 up
    wait_until on node2 sh -c '! ls /var/tmp/carm-spool-*/*.spool'
    touch stop
    end_profile
    steps_are_whole 3
    holds 'point("before") | .num_hosts == 2 and (has("host") | not)'
}

@test "MPICH: a rank that stays cut off spools its totals, and carm profile takes them in" {
    start_steps mpich
    set_link node2 down
    touch go stop
    end_profile
    equal "$status" 0
    steps_are_whole 3
    nothing_is_unfinished
}

@test "totals that were spooled on a node complete their run through carm import" {
    start_steps mpich hidden
    set_link node2 down
    touch go stop
    end_profile
    warns_once "1 process stopped reporting before its end, on node2"
    flops_are before 3000
    flops_are after 10
    is_incomplete before
    on node2 sh -c 'mv /var/tmp/carm-spool-*/*.spool .'
    run -0 "$CARM" import ./*.spool
    steps_are_whole 3
    equal "$(jq -sc 'map(.metadata | [.run_id, .exit_status]) | [length, (unique | length)]' "$RECORDS")" '[2,1]'
    nothing_is_unfinished
}

@test "a rank on another host that gets SIGKILL keeps all but its last second" {
    start_steps mpich hidden
    touch go
    wait_until test -s went.0 -a -s went.1
    kill -KILL "$(<went.1)"
    end_profile
    flops_are during 300
    flops_are open 14
    is_incomplete open
    says "region 'open' was open"
    # Its sender may tell of its death, or be killed by the launcher first. Either warning names it.
    says "job (pid $(<went.1) on node2)"
}

@test "a private collector that is killed comes back with its port and key" {
    start_steps openmpi hidden
    kill -KILL "$(pgrep -P "$profiler" -x carmd)"
    touch go
    wait_until test -s went.0 -a -s went.1
    touch stop
    end_profile
    says "the collector has died"
    steps_are_whole 3
}

@test "a batch job reports to a service on the login node" {
    start_cluster
    use_mpi openmpi
    start_collector --listen 'tcp://*'
    hide_results node2
    port=$(collector_endpoint | cut -d : -f 3)
    on node1 sh -c 'eval "$("$0" env --machine-name test --app-name "" --aggregation rank --collector "$1")"
        shift; "$@"' "$CARM" "tcp://login:$port" "${mpirun[@]}" "$PROGRAMS/job" brief
    wait_until has_records 1
    status=0
    ranks_are_on_their_hosts
}

# bats test_tags=address
@test "ranks that never report are named" {
    needs_program mpirun.mpich
    profile -- mpirun.mpich -np 5 sh -c \
        'case $PMI_RANK in 1 | 3 | 4) unset LD_PRELOAD ;; esac; exec "$0" brief' "$PROGRAMS/job"
    warns_once "ranks 1, 3-4 of 5 never reported"
    flops_are a 4000
    holds '.metadata.complete == false and (point("a").quality | index("partial") != null)'
}

# bats test_tags=address
@test "results go to the folder of the ranks' machine, and unlike nodes give a warning" {
    start_collector --listen tcp://127.0.0.1
    run --separate-stderr -0 "$PROGRAMS/simulated_ranks" -n 4 -t 4 -u "$CARM" profile
    says "the nodes are not alike: node0 is a Even_"
    says " is a Odd_"
    equal "$(jq -r .model_name data/carm/*/machine.json)" Even
    # The sum of 1000 r + 100 t + g + 1 over 4 ranks, 4 threads and 20 regions.
    equal "$(jq '.points[0].total_flops' data/carm/Even_*/applications.jsonl)" 531360
}

@test "a larger job is asked to report less often" {
    start_collector --listen tcp://127.0.0.1
    under=("$PROGRAMS/simulated_ranks" -a -n 2 -r 5 -s 1)
    profile
    equal "$(cut -d " " -f 2 <<<"$output")" 250
    under=("$PROGRAMS/simulated_ranks" -a -n 2 -r 1000 -t 2 -s 1)
    profile
    # A millisecond for every 5 ranks, or for every 100 rows of those that run at one moment.
    read -r _ period_ms _ <<<"$output"
    ((period_ms >= 2000 / 5 && period_ms <= 2000 * 40 / 100))
}

# bats test_tags=address
@test "a killed job is stored from the spool files of hosts that never reached the collector" {
    start_collector --listen tcp://127.0.0.1
    # The first rounds of 20,000 ranks are spread over 4 s, and a host spools within 1 s.
    under=("$PROGRAMS/simulated_ranks" -n 8 -r 2500 -k)
    profile
    equal "$status" 137
    holds '.metadata.complete == false and (.points | length == 20)'
    holds 'point("region7") | .total_flops == 20000 and .num_hosts == 8'
    [[ -z $(find data -name '*.spool') ]]
}
