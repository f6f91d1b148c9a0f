#!/bin/bash
#SBATCH --job-name=distbli
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=4G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --no-kill
#
# Start Ray on the allocation and run distbli there. The arguments are those of `distbli run`:
#
#   sbatch jobs/slurm.sh data.vectors=DIR 'pairs=[*-*]' out=OUT
#
# Submit it from an environment that has distbli and that every node can see. A job that is requeued
# or submitted again resumes. Ray's processes are steps of the job, so they end with it. 4 GB a core
# keeps every core busy with 200,000 words; with less, fewer units run at once.
set -euo pipefail
trap 'exit 143' TERM # as distbli does, once it has taken this shell's place

# A token for this job alone, passed through the environment and never on a command line.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
export RAY_TMPDIR=/tmp/distbli-$SLURM_JOB_ID-${SLURM_RESTART_COUNT:-0}
unset RAY_ADDRESS

cpus=${SLURM_CPUS_PER_TASK:-1}
megabytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * cpus))}

# start NODE RESERVED_MB ARGUMENT...: a step of its own, so that losing one node ends no other.
start() {
    local name=$1 free=$((megabytes - $2)) host ip
    shift 2
    # Port 0 is any free one, so that jobs can share a node.
    local options=(--num-cpus="$cpus" --num-gpus=0 --min-worker-port=0 --max-worker-port=0
        --dashboard-agent-listen-port=0 --include-log-monitor=false)
    # Ray would size itself from the whole node, and not from the job's share of it.
    if ((megabytes > 0)); then
        ((free > megabytes / 2)) || free=$((megabytes / 2))
        options+=(--object-store-memory=$((free << 18)) --memory=$((3 * free << 18)))
    fi
    # The network that Slurm uses, unless the node knows its own name only as loopback.
    host=$(scontrol show node "$name" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')
    ip=$(getent ahostsv4 "$host" | awk '!found && $1 !~ /^127\./ { print $1; found = 1 }') || true
    srun --nodes=1 --ntasks=1 --nodelist="$name" --cpus-per-task="$cpus" \
        ray start --block "${options[@]}" ${ip:+"--node-ip-address=$ip"} "$@" >/dev/null &
}

head=$SLURMD_NODENAME # the node of this script, which is also the driver's
# With grpc, Ray starts a client server, which takes no port 0. Without, it refuses a port for it.
port=
if python -c 'import grpc' 2>/dev/null; then
    port=$(python -c 'import socket; print(socket.create_server(("localhost", 0)).getsockname()[1])')
fi
start "$head" 2000 --head --port=0 ${port:+"--ray-client-server-port=$port"} \
    --include-dashboard=false --no-monitor
noted=$RAY_TMPDIR/ray/ray_current_cluster
until [[ -s $noted ]]; do
    if ! kill -0 $! 2>/dev/null || ((SECONDS > 300)); then
        echo "Ray's head did not start on $head" >&2
        exit 1
    fi
    sleep 1
done
address=$(<"$noted")

for other in $(scontrol show hostnames "$SLURM_JOB_NODELIST"); do
    [[ $other == "$head" ]] || start "$other" 500 --address="$address" # it gets work once it joins
done

exec distbli run ray.address="$address" "$@"
