# Tells which rows a statement read, from the server's own statistics.
package ApproxRank::Cost;

use strict;
use warnings FATAL => 'all';

use ApproxRank::Test qw(:all);
use Exporter qw(import);

our @EXPORT_OK = qw(define_rows_read rows_read);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

# Makes the SQL function rows_read(statement).  It runs the statement, and lists
# the tables and indexes that it read with their rows, such as "week_3:200".
sub define_rows_read
{
	my ($on) = @_;

	sql($on, q{
CREATE VIEW rows_so_far AS
SELECT relname, pg_stat_get_xact_tuples_returned(oid) AS rows
FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relname !~ '^approx_rank';
CREATE FUNCTION rows_read(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  earlier jsonb := (SELECT jsonb_object_agg(relname, rows) FROM rows_so_far);
BEGIN
  EXECUTE statement;
  RETURN (SELECT string_agg(relname || ':' || more, ' ' ORDER BY relname)
          FROM (SELECT relname, rows - (earlier ->> relname)::bigint AS more FROM rows_so_far) AS r
          WHERE more > 0);
END $$});
	return;
}

sub rows_read
{
	my ($on, $statement) = @_;
	return sql($on, "SELECT rows_read(\$statement\$$statement\$statement\$)");
}

1;
