# Writes images from docs/image-format.md alone, so that tests can make ones
# that the extension never would.
package ApproxRank::Image;

use strict;
use warnings FATAL => 'all';

use Exporter qw(import);

our @EXPORT_OK = qw(sealed make_image);

# Appends the CRC-32C.
sub sealed
{
	my ($bytes) = @_;
	my $crc = 0xFFFFFFFF;

	for my $byte (unpack 'C*', $bytes)
	{
		$crc ^= $byte;
		$crc = ($crc >> 1) ^ ($crc & 1 ? 0x82F63B78 : 0) for 1 .. 8;
	}
	return $bytes . pack 'V', $crc ^ 0xFFFFFFFF;
}

sub _varints
{
	my (@values) = @_;
	my $bytes = '';

	for my $value (@values)
	{
		for (; $value >= 0x80; $value >>= 7)
		{
			$bytes .= chr($value & 0x7F | 0x80);
		}
		$bytes .= chr $value;
	}
	return $bytes;
}

sub _key
{
	my ($score) = @_;
	return defined $score ? (1 << 63) + $score : 0;
}

# Integer scores, higher is better, text ids and no low counters.
#   list     [score, id], best first
#   buckets  [least score or undef for the last, count], best first
sub _board
{
	my (%board) = @_;
	my ($list, $buckets) = ($board{list}, $board{buckets} // []);
	my $id_bytes = length join '', map { $_->[1] } @{$list};
	my $bytes = _varints(length $board{label}) . $board{label};
	my ($key, $ceiling) = (~0, ~0);

	$bytes .= _varints($board{entries}, scalar @{$list}, $id_bytes, scalar @{$buckets});
	for my $entry (@{$list})
	{
		my ($score, $id) = @{$entry};

		$bytes .= _varints($key - _key($score), length $id) . $id;
		$key = _key($score);
	}
	$bytes .= pack('x8') . _varints($key, 0) if @{$buckets};
	for my $bucket (@{$buckets})
	{
		my ($floor, $count) = (_key($bucket->[0]), $bucket->[1]);

		$bytes .= _varints($ceiling - $floor, $count);
		$ceiling = $floor - 1;
	}
	return $bytes;
}

# Takes header fields, "boards" (a list of _board's arguments) and "extra" bytes.
sub make_image
{
	my (%given) = @_;
	my %image = (
		version => 1, flags => 0, score_type => 2, id_type => 3, label_type => 0,
		encoding => 6, scale => 0, top_size => 2, low_max => -1,
		count => scalar @{ $given{boards} }, as_of => 0, extra => '', %given);
	my @fields = qw(version flags score_type id_type label_type encoding scale top_size low_max count as_of);

	return sealed(
		join '',
		pack('a4 C6 s< l< l< L< q<', 'ARNK', @image{@fields}),
		(map { _board(label => '', %{$_}) } @{ $image{boards} }),
		$image{extra});
}

1;
