FROM python:3.13-slim-bookworm

# Debian packages for submitted programs, such as "gcc libc6-dev nodejs" for the C and JavaScript examples.
ARG MINRANK_PACKAGES=""
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap libseccomp2 $MINRANK_PACKAGES \
    && rm -rf /var/lib/apt/lists/*

# The lock file also lists the build tools, so here it only pins versions.
RUN --mount=target=/src \
    grep '^[a-z]' /src/requirements.lock | sed 's/ \\$//' >/tmp/pins.txt \
    && python -m venv /opt/minrank \
    && /opt/minrank/bin/pip install --no-cache-dir --constraint /tmp/pins.txt '/src[parquet,postgres,s3]'

RUN useradd --uid 10001 --no-create-home minrank && install -d -o minrank -m 700 /data
USER 10001
ENV PATH=/opt/minrank/bin:$PATH MINRANK_DATA=/data
VOLUME /data
EXPOSE 8000
CMD ["minrank", "serve", "--host", "0.0.0.0"]
