# One image for the Home Assistant add-on (config.yaml) and for deploy/compose.yaml.
# Debian, because Numba has no wheels for Alpine.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends mosquitto \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /source/
COPY src /source/src
RUN pip install --no-cache-dir --only-binary :all: --constraint /source/constraints.txt /source \
    && rm -rf /source

ENV NUMBA_CACHE_DIR=/data/cache OPENBLAS_NUM_THREADS=1
ENTRYPOINT ["radioshadow"]
CMD ["add-on"]
