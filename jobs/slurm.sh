#!/bin/bash
#SBATCH --job-name=distbli
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --no-kill
#
# UNTESTED: this has never run under Slurm.
#
# Start Ray on the allocation and run distbli there. The arguments are those of `distbli run`:
#
#   sbatch jobs/slurm.sh data.vectors=DIR 'pairs=[*-*]' out=OUT
#
# Submit it from an environment that has distbli and that every node can see. A job that is requeued
# or submitted again resumes. Ray's processes are steps of the job, so they end with it.
set -euo pipefail

# A token for this job alone, passed through the environment and never on a command line.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
export RAY_TMPDIR=/tmp/distbli-$SLURM_JOB_ID

head=$SLURMD_NODENAME # the node of this script, which is also the driver's
address=$head:$((20000 + SLURM_JOB_ID % 10000))
node=(ray start --block --num-cpus="$SLURM_CPUS_PER_TASK" --num-gpus=0)
step=(srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --ntasks-per-node=1)

"${step[@]}" --nodes=1 --ntasks=1 --nodelist="$head" \
    "${node[@]}" --head --port="${address##*:}" --include-dashboard=false &

for try in {1..30}; do
    ray status --address="$address" >/dev/null 2>&1 && break
    ((try < 30)) || { echo "Ray's head did not start on $head" >&2 && exit 1; }
    sleep 2
done

# One step for each node, so that losing one ends no other. They get work as they join.
for other in $(scontrol show hostnames "$SLURM_JOB_NODELIST"); do
    if [[ $other != "$head" ]]; then
        "${step[@]}" --nodes=1 --ntasks=1 --nodelist="$other" "${node[@]}" --address="$address" &
    fi
done

distbli run ray.address="$address" "$@"
