# shellcheck shell=bash
# Only a horizon before the snapshot's xmin will do, which no old transaction allows.
substitute src/shared/horizon.c 'if (!TransactionIdPrecedes(newest, snapshot->xmax))' 'if (true)'
caught_by 'beside an old transaction, with no earlier history' 021_snapshots
