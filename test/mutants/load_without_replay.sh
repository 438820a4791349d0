# shellcheck shell=bash
# A board that is being loaded does not get the changes that its scan missed.
substitute src/builder/replay.c 'keep_record(replay, change);' '(void) keep_record;'
caught_by 'a board has the changes made while it was being loaded' loading_protocol
