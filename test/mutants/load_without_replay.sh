# shellcheck shell=bash
# Changes to a board that is not in memory are not kept, so its load has none to replay.
substitute src/shared/apply.c 'history_add(shared, change); if (node == NULL)' 'if (node == NULL)'
caught_by 'a board has the changes made while it was being loaded' loading_protocol
