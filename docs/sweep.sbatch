#!/usr/bin/env bash
# Spreads a sweep over a Slurm job array, then merges the shards and fits the winner.
# Run it, not sbatch, in a folder that all nodes share:
#
#   sweep.sbatch 8 --input ratings.csv --lambda 5,10,20 --features 20,60 --folds 5
#
# SBATCH_PARTITION and the like are passed on. CORES is the number for each job.
set -euo pipefail

case ${1:-} in
shard)
  cofipipe sweep "${@:2}" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --db "shard-$SLURM_ARRAY_TASK_ID.db"
  ;;
finish)
  cofipipe merge shard-*.db
  cofipipe sweep "${@:2}"
  ;;
*)
  submit=(sbatch --parsable --cpus-per-task "${CORES:-4}")
  shards=$("${submit[@]}" --array "1-$1" --output shard-%a.log "$0" shard "${@:2}")
  "${submit[@]}" --dependency "afterany:${shards%;*}" --output sweep.log "$0" finish "${@:2}"
  ;;
esac
