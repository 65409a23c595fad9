# One training on several nodes, for Kubeflow Trainer 2.2 or later. See docs/kubeflow.md.
# Set the image, the state, the MLflow server and the counts, then `kubectl apply -f` it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lesionseg-params
data:
  params.yaml: |
    data: {name: isic2017}
    model: {name: res-cdd-net}
    train: {recipe: paper}
    tracking: {uri: "http://mlflow.mlflow:5000"}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: lesionseg
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    image: lesionseg-train:latest
    # The Trainer tells torchrun of the other nodes through its environment.
    command: [torchrun, --module, lesionseg, train-job]
    args: [--params, /config/params.yaml, --state, "s3://lesionseg/state", --gpus, "2"]
    numNodes: 2
    numProcPerNode: 2
    resourcesPerNode:
      limits: {cpu: "16", memory: 64Gi, nvidia.com/gpu: "2"}
    env:
      - {name: AWS_ACCESS_KEY_ID, valueFrom: {secretKeyRef: {name: lesionseg-s3, key: AWS_ACCESS_KEY_ID, optional: true}}}
      - {name: AWS_SECRET_ACCESS_KEY, valueFrom: {secretKeyRef: {name: lesionseg-s3, key: AWS_SECRET_ACCESS_KEY, optional: true}}}
      - {name: AWS_ENDPOINT_URL, valueFrom: {secretKeyRef: {name: lesionseg-s3, key: AWS_ENDPOINT_URL, optional: true}}}
      - {name: AWS_DEFAULT_REGION, valueFrom: {secretKeyRef: {name: lesionseg-s3, key: AWS_DEFAULT_REGION, optional: true}}}
      - {name: MLFLOW_TRACKING_USERNAME, valueFrom: {secretKeyRef: {name: lesionseg-mlflow, key: MLFLOW_TRACKING_USERNAME, optional: true}}}
      - {name: MLFLOW_TRACKING_PASSWORD, valueFrom: {secretKeyRef: {name: lesionseg-mlflow, key: MLFLOW_TRACKING_PASSWORD, optional: true}}}
      - {name: MLFLOW_TRACKING_TOKEN, valueFrom: {secretKeyRef: {name: lesionseg-mlflow, key: MLFLOW_TRACKING_TOKEN, optional: true}}}
  runtimePatches:
    - manager: lesionseg/manifest
      trainingRuntimeSpec:
        template:
          spec:
            replicatedJobs:
              - name: node
                template:
                  spec:
                    template:
                      spec:
                        tolerations:
                          - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
                        volumes:
                          - {name: shm, emptyDir: {medium: Memory, sizeLimit: 8Gi}}
                          - {name: config, configMap: {name: lesionseg-params}}
                        containers:
                          - name: node
                            volumeMounts:
                              - {name: shm, mountPath: /dev/shm}
                              - {name: config, mountPath: /config}
