#!/bin/sh
# An ordinary analysis: reads its input and /etc/hosts, and writes a report in its scratch folder.
set -eu

cat /etc/hosts >/dev/null

count=0 total=0
while IFS=, read -r _ milligrams; do
  case $milligrams in *[!0-9]* | "") continue ;; esac
  count=$((count + 1)) total=$((total + milligrams))
done <"$(dirname "$0")/measurements.csv"

echo "$count samples, mean $((total / count)) mg" >report.txt
cat report.txt
