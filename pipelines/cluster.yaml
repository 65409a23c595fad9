# What the compiled pipelines ask of a cluster. Edit this, then run `lesionseg kubeflow compile`.

image: lesionseg-train:latest # or give --image
image_pull_secrets: [] # for a private registry

gpu:
  resource: nvidia.com/gpu
  count: 1 # for each training; evaluation takes one. 0 runs everything on CPUs.
  node_selector: {} # of the pods that ask for GPUs
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

# Each is both the request and the limit. Shared memory counts towards memory.
training: {cpus: 8, memory: 32Gi, shared_memory: 8Gi} # and evaluation
other: {cpus: 4, memory: 8Gi, shared_memory: 1Gi}
# A pod without a GPU is placed on a node with this much free disk, and is stopped if it uses more.
# `datasets` is for the pods that download or prepare. ISIC-2017 takes 13 GB.
disk: {datasets: 30Gi, other: 10Gi}
node_selector: {} # of every pod
tolerations: []

retries: 3
retry_policy: null # Always retries both failed and pre-empted pods, but needs Pipelines 2.18
parallelism: 4 # how many of the papers' experiments run at once

# Secrets by name, and the keys of each that become environment variables where they exist.
secrets:
  lesionseg-s3: [AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_ENDPOINT_URL, AWS_DEFAULT_REGION]
  lesionseg-mlflow: [MLFLOW_TRACKING_USERNAME, MLFLOW_TRACKING_PASSWORD, MLFLOW_TRACKING_TOKEN]
  lesionseg-source: [LESIONSEG_TOKEN]

volumes: {} # claims to mount, such as {photographs: /mnt/photographs}
