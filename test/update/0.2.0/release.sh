# shellcheck shell=bash disable=SC2034 # from-release reads these
RELEASE_COMMIT=8ba5ddd
METRICS+=(sprint league exact long)
