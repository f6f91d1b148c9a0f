# UNTESTED: this image has never been built. From the top of the repository:
#
#   docker build -f jobs/kuberay/Dockerfile -t distbli:0.2.0 .
FROM python:3.11-slim

# KubeRay's health probes call wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /src/
COPY conf /src/conf
COPY distbli /src/distbli
# The same version as rayVersion in rayjob.yaml.
RUN pip install --no-cache-dir '/src[cluster]' 'ray==2.61.0'

RUN useradd --create-home ray
USER ray
WORKDIR /home/ray
ENV RAY_USAGE_STATS_ENABLED=0
