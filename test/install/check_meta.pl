# Usage: perl check_meta.pl VERSION, in an unpacked archive.
# Checks META.json for what version 1.0.0 of PGXN's specification requires.
use strict;
use warnings;
use JSON::PP;
use Test::More;

my ($version) = @ARGV;
open my $file, '<', 'META.json' or die "META.json: $!\n";
my $meta = decode_json(join '', readline $file);
close $file;

ok($meta->{$_}, "META.json has $_") for qw(name abstract maintainer license provides);
is($meta->{'meta-spec'}{version}, '1.0.0', 'META.json names its specification');
like($meta->{version}, qr/\A\d+\.\d+\.\d+\z/, 'its version is a semantic one');

my $extension = $meta->{provides}{approx_rank};
is($meta->{version}, $version, 'the distribution has the version of the control file');
is($extension->{version}, $version, 'and so has the extension');
ok(-f $extension->{$_}, "its $_ is in the archive") for qw(file docfile);

done_testing();
