#!/bin/sh
# Accepts a receipt whose links and summary are right. It counts on one field a line, as the demo has.
last=$(printf '%064d' 0) entries=0 sum=0 count= total= head=
fields=$(tr -d '":,' <"$1")
while read -r key value; do
    case $key in
    prev) [ "$value" = "$last" ] || exit 1 ;;
    hash) last=$value ;;
    cents) entries=$((entries + 1)) sum=$((sum + value)) ;;
    count) count=$value ;;
    total) total=$value ;;
    head) head=$value ;;
    esac
done <<END
$fields
END
[ "$entries" -gt 0 ] && [ "$count $total $head" = "$entries $sum $last" ]
