# Build from the repository's root, with `make images`.
# The base is any Debian or Ubuntu image with Python 3.14 and its venv module.
ARG BASE=python:3.14-slim-trixie

FROM ${BASE} AS base
ENV PATH=/opt/lesionseg/bin:$PATH \
    PIP_NO_CACHE_DIR=1 \
    PYTHONUNBUFFERED=1 \
    MLFLOW_DISABLE_TELEMETRY=true \
    # Writable under whichever user id a cluster assigns.
    HOME=/tmp \
    USER=lesionseg
RUN python3 -m venv /opt/lesionseg && useradd --uid 10001 lesionseg
COPY constraints.txt /src/
WORKDIR /tmp


# Serves the registered model in MODEL_URI. The model brings the predictor's code.
FROM base AS serve
COPY src/lesionseg/tracking/model-requirements.txt /src/
RUN pip install --constraint /src/constraints.txt --requirement /src/model-requirements.txt
ARG COMMIT
LABEL org.opencontainers.image.revision=${COMMIT}
ENV MODEL_URI=models:/lesionseg@champion HOST=0.0.0.0 PORT=8080
USER 10001
EXPOSE 8080
CMD ["sh", "-c", "exec mlflow models serve --model-uri \"$MODEL_URI\" --env-manager local --host \"$HOST\" --port \"$PORT\""]


# The tracking server of compose.yaml.
FROM base AS mlflow
RUN pip install --constraint /src/constraints.txt mlflow boto3 psycopg2-binary
COPY docker/start_mlflow.py /src/
ENV MLFLOW_WORKERS=2 MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false
USER 10001
CMD ["python", "/src/start_mlflow.py"]


# Runs every step. torch's Linux wheels bring CUDA's libraries, so a node needs only the driver.
FROM base AS train
# torch.compile needs compilers for C and C++, and Python.h, which Debian's own Python lacks.
# libarchive reads RAR and tar. Its tools bring the library, whose own name varies by release.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc g++ libc6-dev libarchive-tools \
    && header=$(python -c "import sysconfig; print(sysconfig.get_path('include'))")/Python.h \
    && { test -f "$header" || apt-get install --yes --no-install-recommends python3-dev; } \
    && test -f "$header" \
    && rm -rf /var/lib/apt/lists/*
# The dependencies come first, so that a change of code rebuilds only the last layers.
COPY pyproject.toml /src/
RUN python -c "import tomllib; print(*tomllib.load(open('/src/pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
    | pip install --constraint /src/constraints.txt --requirement /dev/stdin kfp
COPY . /src/
RUN pip install --no-deps /src
ARG COMMIT
LABEL org.opencontainers.image.revision=${COMMIT}
# GKE mounts the driver in /usr/local/nvidia, and leaves it to the image to look there.
ENV LESIONSEG_COMMIT=${COMMIT} \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib \
    PATH=$PATH:/usr/local/nvidia/bin \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
