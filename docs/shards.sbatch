#!/usr/bin/env bash
# One shard of a warpix command, as a task of a Slurm job array. Logs and records go to the current folder.
#   sbatch --array=0-7 --cpus-per-task=16 --gpus=1 shards.sbatch 8 rotate -a 5 photos/ -o out/
#SBATCH --job-name=warpix
#SBATCH --output=shard-%a.log
#SBATCH --requeue
set -euo pipefail

# Not SLURM_ARRAY_TASK_COUNT, which would cut the inputs differently when only some tasks are submitted again.
shards=${1:?give the number of shards, and then a warpix command}
shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array}
shift

exec warpix "$@" --shard "$shard/$shards" -j "${SLURM_CPUS_PER_TASK:-1}" --resume --json >"shard-$shard.json"
