# For Kubeflow Trainer 2.3, by `lesionseg kubeflow manifest`. You may edit it.
apiVersion: v1
kind: ConfigMap
metadata: {name: lesionseg-params}
data:
  params.yaml: |
    tracking: {uri: 'http://mlflow.mlflow:5000'}
    data: {name: isic2017}
    model: {name: res-cdd-net}
    train: {recipe: paper}
    register: {name: lesionseg}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: lesionseg}
spec:
  runtimeRef: {name: torch-distributed}
  trainer:
    image: lesionseg-train:latest
    command: [torchrun, --module, lesionseg, train-job]
    args: [--params, /config/params.yaml, --state, 's3://lesionseg/state', --gpus, '1']
    numNodes: 2
    numProcPerNode: 1
    resourcesPerNode:
      requests: {ephemeral-storage: 30Gi}
      limits: {cpu: '8', memory: 32Gi, nvidia.com/gpu: '1'}
    env:
    - {name: OMP_NUM_THREADS, value: '8'}
    - name: AWS_ACCESS_KEY_ID
      valueFrom:
        secretKeyRef: {name: lesionseg-s3, key: AWS_ACCESS_KEY_ID, optional: true}
    - name: AWS_SECRET_ACCESS_KEY
      valueFrom:
        secretKeyRef: {name: lesionseg-s3, key: AWS_SECRET_ACCESS_KEY, optional: true}
    - name: AWS_ENDPOINT_URL
      valueFrom:
        secretKeyRef: {name: lesionseg-s3, key: AWS_ENDPOINT_URL, optional: true}
    - name: AWS_DEFAULT_REGION
      valueFrom:
        secretKeyRef: {name: lesionseg-s3, key: AWS_DEFAULT_REGION, optional: true}
    - name: MLFLOW_TRACKING_USERNAME
      valueFrom:
        secretKeyRef: {name: lesionseg-mlflow, key: MLFLOW_TRACKING_USERNAME, optional: true}
    - name: MLFLOW_TRACKING_PASSWORD
      valueFrom:
        secretKeyRef: {name: lesionseg-mlflow, key: MLFLOW_TRACKING_PASSWORD, optional: true}
    - name: MLFLOW_TRACKING_TOKEN
      valueFrom:
        secretKeyRef: {name: lesionseg-mlflow, key: MLFLOW_TRACKING_TOKEN, optional: true}
    - name: LESIONSEG_TOKEN
      valueFrom:
        secretKeyRef: {name: lesionseg-source, key: LESIONSEG_TOKEN, optional: true}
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
                  metadata:
                    labels: {sidecar.istio.io/inject: 'false'}
                  spec:
                    imagePullSecrets: []
                    nodeSelector: {}
                    tolerations:
                    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
                    volumes:
                    - name: shm
                      emptyDir: {medium: Memory, sizeLimit: 8Gi}
                    - name: config
                      configMap: {name: lesionseg-params}
                    containers:
                    - name: node
                      volumeMounts:
                      - {name: shm, mountPath: /dev/shm}
                      - {name: config, mountPath: /config}
