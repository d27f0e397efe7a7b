#!/usr/bin/env bash
# Starts a Slurm of one node on loopback, to try shard.sbatch. Run as root, with Debian's slurm-wlm installed:
#   export SLURM_CONF=$(one_node_slurm.sh /tmp/slurm)
# `scontrol shutdown` stops Slurm, and `kill $(cat /tmp/slurm/munged.pid)` its authentication service.
set -euo pipefail

state=$(realpath -m "${1:?usage: one_node_slurm.sh FOLDER}")
mkdir -p "$state"
[[ -f $state/munge.key ]] || mungekey --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --socket "$state/munge" --pid-file "$state/munged.pid" \
  --log-file "$state/munged.log" --seed-file "$state/munged.seed" >&2

cat >"$state/slurm.conf" <<CONF
ClusterName=exactile
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=ALL Default=YES
CONF
slurmctld -f "$state/slurm.conf" >&2
slurmd -f "$state/slurm.conf" >&2
echo "$state/slurm.conf"
