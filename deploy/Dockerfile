# From the checkout's root:
#   docker build -f deploy/Dockerfile -t sparknlp-embed .
#   docker build -f deploy/Dockerfile -t sparknlp-embed:gpu --build-arg EXTRAS='[gpu]' .
# The GPU image holds CUDA's libraries; the host provides the driver.
FROM python:3.14-slim-trixie AS base
RUN apt-get update && apt-get install -y --no-install-recommends openjdk-25-jre-headless procps tini && rm -rf /var/lib/apt/lists/*
# GKE mounts the GPU's driver in /usr/local/nvidia.
ENV PATH=/opt/venv/bin:$PATH:/usr/local/nvidia/bin LD_LIBRARY_PATH=/usr/local/nvidia/lib64

FROM base AS build
ARG EXTRAS=
RUN apt-get update && apt-get install -y --no-install-recommends g++ make
COPY pyproject.toml constraints.txt README.md /src/
COPY deploy/install_horovod.sh /src/deploy/
COPY sparknlp_embed /src/sparknlp_embed
RUN python3 -m venv /opt/venv && pip install --no-cache-dir --constraint /src/constraints.txt "/src$EXTRAS"
RUN bash /src/deploy/install_horovod.sh /opt/venv/bin/python

FROM base
COPY --from=build /opt/venv /opt/venv
COPY jobs /opt/jobs
COPY deploy/entrypoint.sh /opt/
RUN useradd --create-home --uid 1000 embed
USER 1000
WORKDIR /home/embed
ENTRYPOINT ["tini", "-s", "--", "/opt/entrypoint.sh"]
CMD ["sparknlp-embed", "--help"]
