#!/usr/bin/env bash
# Runs a command with a one-node Slurm cluster of its own on 127.0.0.1, waits for the jobs, and stops the cluster.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/../packages.sh"
(($#)) || {
    echo "Usage: $0 COMMAND..., such as scripts/slurm/submit.sh and its arguments" >&2
    exit 2
}
install_packages slurm-wlm munge
PATH=$PATH:/usr/sbin

state=$(mktemp -d)
daemons=()
stop() {
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$state"
}
trap stop EXIT

# Waits up to a minute for a command to succeed.
await() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.2
    done
    echo "error: Slurm did not start" >&2
    tail -n 20 "$state"/*.log >&2
    exit 1
}
node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

port=${PODSIM_SLURM_PORT:-16817}
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=podsim
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=localhost Default=YES
END
mkdir "$state/controller" "$state/node"
chmod 755 "$state"

mungekey --create --keyfile "$state/munge.key"
munged --foreground --socket "$state/munge.socket" --key-file "$state/munge.key" --pid-file "$state/munged.pid" \
    --seed-file "$state/munged.seed" 2>"$state/munged.log" &
daemons+=($!)
await test -S "$state/munge.socket"
slurmctld -D >"$state/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost >"$state/slurmd.log" 2>&1 &
daemons+=($!)
await node_is_idle

"$@"
while [[ -n $(squeue --noheader) ]]; do
    sleep 0.5
done
