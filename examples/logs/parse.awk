# Common Log Format in; path, status and bytes out. A line of any other shape is dead-lettered.
NF == 0 { next }
NF < 10 || $9 !~ /^[0-9][0-9][0-9]$/ {
    print "not an access log line: " $0 > "/dev/stderr"
    exit 1
}
{
    sub(/\?.*/, "", $7)
    print $7 "\t" $9 "\t" ($10 == "-" ? 0 : $10)
}
