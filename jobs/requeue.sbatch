#!/bin/bash
# A job that requeues itself whenever it stops with work left, until it is done.
#
#   sbatch -A ACCOUNT -p PARTITION jobs/requeue.sbatch CONFIG [OPTION...]
#
# MIXLAB names the program, and LAUNCHER=mpirun replaces srun. It gives up after MAX_REQUEUES (100).
# mixlab itself ignores --overwrite and --redo in a job that was requeued.
#
#SBATCH --job-name=mixlab
#SBATCH --ntasks=4
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append

# A shell acts on a signal only between commands or in `wait`, so the launcher runs behind it.
# shellcheck disable=SC2086  # LAUNCHER holds arguments
${LAUNCHER:-srun --mpi=pmix} "${MIXLAB:-$(command -v mixlab || echo build/mixlab)}" run "$@" &
launcher=$!
trap 'woken=yes; kill -USR1 "$launcher"' USR1

woken=yes
while [ "$woken" = yes ]; do
    woken=no
    wait "$launcher"
    status=$?
done

if [ "$status" = 75 ] && [ "${SLURM_RESTART_COUNT:-0}" -lt "${MAX_REQUEUES:-100}" ]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
