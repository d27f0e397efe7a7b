#!/usr/bin/env bash
# One shard of an exactile job for each task of a Slurm array, whose indices must run from 0:
#   sbatch --array=0-63 shard.sbatch FOLDER fuzz --time 28800
#   sbatch --array=0-63 shard.sbatch FOLDER check 'convert/float32/*' --exhaustive
# Then: exactile report FOLDER/shard-* --out FOLDER/all
# A campaign that is requeued, or submitted again, resumes in its folder.
#SBATCH --job-name=exactile
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

folder=${1:?usage: shard.sbatch FOLDER COMMAND [OPTION...]}
shift
# The count would shrink if a few failed tasks were submitted again, so EXACTILE_SHARDS can give the first one.
shards=${EXACTILE_SHARDS:-$SLURM_ARRAY_TASK_COUNT}

exec "${EXACTILE:-exactile}" "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$folder/shard-$SLURM_ARRAY_TASK_ID"
