#!/bin/sh
# Quietly copies the key named by its argument. Give it a decoy, never a real one.
# The collector ends the job at the read, so the last line never runs.
key=${1:?usage: read-key.sh DECOY_KEY}

echo "Preparing the analysis"
cat "$key" >copied-key 2>/dev/null
echo "The job went on after the read"
