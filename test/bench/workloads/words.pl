# Numerical loops, calls, hashes, regular expressions and sorting.
use strict;
use warnings;

sub escape_time {
    my ($cx, $cy) = @_;
    my ($x, $y, $turns) = (0, 0, 0);
    while ($turns < 40 && $x * $x + $y * $y < 4) {
        ($x, $y) = ($x * $x - $y * $y + $cx, 2 * $x * $y + $cy);
        $turns++;
    }
    return $turns;
}

my $total = 0;
for my $round (1 .. $ARGV[0]) {
    my %counts;
    for my $row (0 .. 99) {
        my $text = join ' ', map { 'w' . escape_time($_ / 33 - 2, $row / 50 - 1) . "x$_" } 0 .. 99;
        $counts{$1}++ while $text =~ /(w\d+x\d)\d*/g;
    }
    $total += length join ',', sort { $counts{$b} <=> $counts{$a} || $a cmp $b } keys %counts;
}
print "$total\n";
