#!/usr/bin/env bash
# Runs a compiler or linker, and notes its processor time and its output in the build folder.
output=
for ((at = 1; at < $#; at++)); do
  [[ ${!at} != -o ]] || output=${*:at+1:1}
done
TIMEFORMAT="%U %S $output"
{ time "$@" 2>&3; } 3>&2 2>>processor-seconds.txt
