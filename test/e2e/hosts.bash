# A small cluster in namespaces: the hosts login, node1 and node2. They share the test's folder but
# not its temporary ones, and two networks: 10.1.0.x for launchers, and 10.2.0.x for tests to cut.
# shellcheck disable=SC2016,SC2034,SC2154

# on HOST COMMAND...
on() {
    nsenter --target "$(<"hosts/$1")" --net --uts --mount --wd="$PWD" "${@:2}"
}

start_host() {
    in_background unshare --net --uts --mount sh -c '
        echo "$0" >/proc/sys/kernel/hostname && ip link set lo up &&
        mount --bind hosts/names /etc/hosts && mount -t sysfs none /sys && mount -t tmpfs none /var/tmp &&
        { [ "$0" = login ] || { mount -t tmpfs none tmp && mount -t tmpfs none run; }; } &&
        echo $$ >"hosts/$0" && exec sleep 120' "$1"
    wait_until test -s "hosts/$1"
}

# wire NETWORK: 10.NETWORK.0.9 is login, and 10.NETWORK.0.N is nodeN.
wire() {
    local node
    on login ip -batch - <<<"link add net$1 type bridge
        address add 10.$1.0.9/24 dev net$1
        link set net$1 up"
    for node in 1 2; do
        on login ip -batch - <<<"link add net$1node$node type veth peer name net$1 netns $(<"hosts/node$node")
            link set net$1node$node master net$1 up"
        on "node$node" ip -batch - <<<"address add 10.$1.0.$node/24 dev net$1
            link set net$1 up"
    done
}

# As ssh would, it starts a shell with a bare environment. It logs its command lines.
write_remote_shell() {
    cat >hosts/ssh <<END
#!/bin/sh
echo "\$*" >>"$PWD/hosts/command_lines"
while [ "\${1#-}" != "\$1" ]; do shift; done
read -r host <"$PWD/hosts/\$1"
shift
exec env -i PATH="\$PATH" HOME="$PWD" TMPDIR="$TMPDIR" \\
    nsenter --target "\$host" --net --uts --mount --wd="$PWD" sh -c "\$*"
END
    chmod +x hosts/ssh
}

# From here on, `profile` runs on login.
start_cluster() {
    needs_program ip
    needs_program nsenter
    unshare --net --uts --mount ip link add net0 type veth peer name net1 2>/dev/null ||
        skip "it needs the right to make network namespaces"
    mkdir hosts
    printf '%s\n' "127.0.0.1 localhost" "10.1.0.9 login" "10.1.0.1 node1" "10.1.0.2 node2" >hosts/names
    start_host login
    start_host node1
    start_host node2
    wire 1
    wire 2
    write_remote_shell
    under=(nsenter --target "$(<hosts/login)" --net --uts --mount --wd="$PWD")
    unset CARM_LISTEN
    export OMPI_MCA_plm_rsh_agent=$PWD/hosts/ssh OMPI_MCA_oob_tcp_if_include=net1
    export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=net1
    export HYDRA_LAUNCHER=ssh HYDRA_LAUNCHER_EXEC=$PWD/hosts/ssh HYDRA_IFACE=net1
    export UCX_TLS=self,tcp UCX_NET_DEVICES=net1
}

# use_mpi MPI: sets $mpirun to a command that starts rank 0 on node1 and rank 1 on node2.
use_mpi() {
    needs_program "mpirun.$1"
    mpirun=("mpirun.$1" -host "node1,node2" -np 2)
}

# hide_results HOST...: their ranks can spool only to their own /var/tmp.
hide_results() {
    local host
    mkdir -p data
    for host; do
        on "$host" mount -t tmpfs -o ro none "$PWD/data"
    done
}

# set_link HOST up|down
set_link() {
    on login ip link set "net2$1" "$2"
}

slurm_nodes_are_idle() {
    [[ $(on login sinfo --noheader --format '%D %t') == "2 idle" ]]
}

# Starts Slurm's controller on login and its daemon on the nodes, with no use of control groups.
start_slurm() {
    local node
    needs_program slurmctld
    needs_program slurmd
    needs_program srun
    start_cluster
    mkdir -p slurm/{state,node1,node2}
    export SLURM_CONF=$PWD/slurm/slurm.conf
    printf '%s\n' ClusterName=test SlurmctldHost=login SlurmUser=root AuthType=auth/none \
        CredType=cred/none MpiDefault=none ProctrackType=proctrack/pgid TaskPlugin=task/none \
        SlurmdParameters=config_overrides StateSaveLocation="$PWD/slurm/state" \
        SlurmdSpoolDir="$PWD/slurm/%n" SlurmctldPidFile="$PWD/slurm/pid" \
        SlurmdPidFile="$PWD/slurm/%n/pid" "NodeName=node[1-2] CPUs=1" \
        "PartitionName=all Nodes=ALL Default=YES State=UP" >"$SLURM_CONF"
    echo CgroupPlugin=cgroup/v1 >slurm/cgroup.conf
    in_background "${under[@]}" slurmctld -D >slurm/login.log 2>&1
    for node in node1 node2; do
        in_background nsenter --target "$(<"hosts/$node")" --net --uts --mount --wd="$PWD" \
            slurmd -D -N "$node" >"slurm/$node.log" 2>&1
    done
    wait_until slurm_nodes_are_idle
}
