#!/bin/sh
# Keeps 35 children alive at once. Under fan-out-policy.yaml the 31st ends the job.
echo "Starting 35 workers"
started=0
while [ "$started" -lt 35 ]; do
  sleep 10 &
  started=$((started + 1))
done
wait
echo "All 35 workers finished"
