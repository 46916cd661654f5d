#!/usr/bin/env bash
# Run a command beside a private one-node Slurm on loopback, then stop it.
# Needs Debian's slurmctld, slurmd, slurm-client and munge, or their like.
set -euo pipefail
PATH=$PATH:/usr/sbin
for program in munged slurmctld slurmd sbatch; do
  command -v $program >/dev/null || { echo "$program is missing: install slurmctld, slurmd, slurm-client and munge" >&2; exit 1; }
done

state=$(mktemp -d)
chmod 755 "$state"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$state"' EXIT
host=$(hostname -s)
port=$((20000 + $$ % 10000))
export SLURM_CONF=$state/slurm.conf
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$state/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
KillWait=5
JobRequeue=0
MaxArraySize=2
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 Features=fast
PartitionName=local Nodes=$host Default=YES State=UP
PartitionName=hidden Nodes=$host Hidden=YES State=UP
CONF

mkdir "$state/controller" "$state/node"
(umask 077; head -c 128 /dev/urandom > "$state/munge.key")
munged --foreground --force --socket="$state/munge.socket" --key-file="$state/munge.key" \
  --pid-file="$state/munge.pid" --seed-file="$state/munge.seed" &> "$state/munge.log" &
sleep 1
slurmctld -D &> "$state/controller.log" &
slurmd -D &> "$state/node.log" &
for _ in $(seq 60); do
  [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ] && ready=1 && break
  sleep 1
done
[ -n "${ready:-}" ] || { tail -n 20 "$state"/*.log >&2; echo "Slurm did not start" >&2; exit 1; }
"$@"
