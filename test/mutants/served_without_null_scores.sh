# shellcheck shell=bash
# Rows with no score are forgotten.
substitute src/planner/proof.c 'match->draft.question.nbounds == 0 &&' 'false &&'
caught_by 'page, READ COMMITTED: the same rows' accelerate_random
