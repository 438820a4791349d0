# shellcheck shell=bash disable=SC2034 # from-release reads these
RELEASE_COMMIT=20859f5
METRICS+=(global countries laps tickets)
