#!/usr/bin/env bash
# Spreads a sweep over a Slurm job array, then merges the shards and fits the winner.
# Run it yourself, not through sbatch, in a folder that all nodes share:
#
#   sweep.sbatch 8 --input ratings.csv --lambda 5,10,20 --features 20,60 --folds 5
#
# The number is that of the shards. The rest are flags of cofipipe sweep, and must name the data.
# The shards' stores and the logs go to a new folder, which can be deleted when the last job has ended.
# SBATCH_PARTITION and the like are passed on. CORES is the number of cores for each job.
set -euo pipefail

refuse() {
  echo "sweep.sbatch: $1" >&2
  exit 2
}

# run_shard FOLDER FLAG... is one job of the array. Each has a store of its own.
run_shard() {
  local folder=$1 shard=$SLURM_ARRAY_TASK_ID
  shift
  cofipipe sweep "$@" --shard "$shard/$SLURM_ARRAY_TASK_COUNT" --db "$folder/shard-$shard.db"
}

# finish FOLDER FLAG... is the last job. Its sweep fits the winner, and any cells that a failed shard left.
finish() {
  local folder=$1 store
  shift
  for store in "$folder"/shard-*.db; do
    cofipipe merge "$store" || echo "Going on without the rest of $store." >&2
  done
  cofipipe sweep "$@"
}

# read_flags FLAG... checks the sweep's flags, and leaves them in the array "flags". It moves --db to COFIPIPE_DB,
# so that the shards can name their own stores.
read_flags() {
  local names_data=false name value
  flags=()
  while [ $# -gt 0 ]; do
    name=${1%%=*}
    value=${2:-}
    [[ $1 != *=* ]] || value=${1#*=}
    case $name in
    --db | -db)
      [ -n "$value" ] || refuse "--db needs a file"
      export COFIPIPE_DB=$value
      [[ $1 == *=* ]] || shift
      shift
      continue
      ;;
    --shard | -shard)
      refuse "leave out --shard: each job gets its own"
      ;;
    --input | -input | --dataset | -dataset)
      [ "$value" != - ] || refuse "the jobs cannot read standard input: give --input a file"
      names_data=true
      ;;
    --config | -config)
      if grep -qE '^[[:space:]]*"?(input|dataset)"?[[:space:]]*=' "$value"; then
        names_data=true
      fi
      ;;
    esac
    flags+=("$1")
    shift
  done
  $names_data || refuse "give --input or --dataset: a shard's new store has no latest run to take the data from"
}

# submit SHARDS FLAG... queues the array, and the last job to follow it.
submit() {
  local shards=${1:-} folder array
  [[ $shards =~ ^[1-9][0-9]*$ ]] || refuse "start with the number of shards, as in: sweep.sbatch 8 --input FILE"
  shift
  read_flags "$@"
  folder=$(mktemp -d sweep-XXXXXX)
  local sbatch=(sbatch --parsable --export ALL --cpus-per-task "${CORES:-4}")
  array=$("${sbatch[@]}" --array "1-$shards" --output "$folder/shard-%a.log" "$0" shard "$folder" "${flags[@]}")
  array=${array%;*} # sbatch may add the cluster's name
  "${sbatch[@]}" --dependency "afterany:$array" --output "$folder/sweep.log" "$0" finish "$folder" "${flags[@]}"
  echo "The result will be in $folder/sweep.log." >&2
}

case ${1:-} in
shard) run_shard "${@:2}" ;;
finish) finish "${@:2}" ;;
*) submit "$@" ;;
esac
