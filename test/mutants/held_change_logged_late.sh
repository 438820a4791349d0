# shellcheck shell=bash
# DDL logs the changes that are held back, under whichever subtransaction it runs in.
substitute src/write/order.c '*from = Max(*from, command + 1);' \
	'*from = Max(*from, command + 1); order_before_commit();'
caught_by 'a change outlives TRUNCATE large' nested_writes
