# Builds, sorts and drops an inverted index of made-up documents. usage: index.pl DOCUMENTS
use strict;
use warnings;

my %index;
for my $document (1 .. $ARGV[0]) {
    my $text = join ' ', map { 'w' . ($document * $_ * 7919 % 20011) } 1 .. 20;
    my %seen = map { uc($_) => 1 } split / /, $text;
    push @{ $index{$_} }, { id => $document, title => "document $document" } for keys %seen;
    %index = () if $document % 10000 == 5000;
}
print scalar(@{ [ sort keys %index ] }), "\n";
