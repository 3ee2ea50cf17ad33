#!/usr/bin/env bash
# Start a private one-node Slurm on loopback, and run sharded induction and a sweep on it.
# Needs root, Debian's slurm-wlm, and absc on PATH. Arguments are overrides for both commands.
set -euo pipefail
home=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$home"' EXIT
export SLURM_CONF=$home/slurm.conf ABSC_CACHE_DIR=$home/cache
chmod 755 "$home"
mkdir "$home/state" "$home/spool"

mungekey --create --keyfile "$home/munge.key"
munged --foreground --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
  --pid-file "$home/munge.pid" --seed-file "$home/munge.seed" 2>"$home/munge.log" &
daemons+=($!)

cat >"$SLURM_CONF" <<CONF
ClusterName=check
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) State=UNKNOWN
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
sleep 1
slurmctld -D >"$home/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost >"$home/slurmd.log" 2>&1 &
daemons+=($!)

is_idle() { [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ]; }
for _ in $(seq 20); do is_idle && break || sleep 1; done
is_idle || { tail "$home"/*.log; echo "Slurm did not start." >&2; exit 1; }

on_slurm=(-m hydra/launcher=submitit_slurm hydra.launcher.timeout_min=20 "output_dir=$home/runs")
absc induce "${on_slurm[@]}" impact=fast shards=2 shard=0,1 "$@"
absc train "${on_slurm[@]}" impact=fast logger=csv trainer.max_epochs=2 seed=0,1 "$@"
[ "$(find "$home/runs" -name result.json | wc -l)" = 2 ]
echo "Slurm completed $(scontrol show jobs | grep -c JobState=COMPLETED) jobs."
