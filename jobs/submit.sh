#!/bin/sh
# Run distbli as a Ray job. The arguments are those of `distbli run`:
#
#   export RAY_API_SERVER_ADDRESS=http://HEAD:8265 RAY_AUTH_TOKEN=...
#   jobs/submit.sh data.vectors=s3://bucket/vectors 'pairs=[*-*]' out=s3://bucket/run
#
# Needs distbli[cluster] here and on every node. Paths are those of the head, where the driver runs.
# WORKING_DIR=DIR uploads a folder with your own experiment files or stages, and runs in it.
set -eu
: "${RAY_API_SERVER_ADDRESS:?set it to the dashboard of the cluster, as in http://HEAD:8265}"
export RAY_AUTH_MODE=token
exec ray job submit ${WORKING_DIR:+--working-dir "$WORKING_DIR"} -- distbli run ray.address=auto "$@"
