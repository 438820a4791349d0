# shellcheck shell=bash
# A standby builds shared boards while older transactions write to a partition that is being detached.
substitute src/builder/build.c 'return tables->detaching == 0 ||' 'return true ||'
caught_by "an older transaction's rows in that partition do not count" 164_following_ddl
