"""Makes the bucket if it is not there, and becomes the MLflow server."""

import os

import boto3
from botocore.config import Config

BUCKET = "lesionseg"

s3 = boto3.client("s3", config=Config(retries={"max_attempts": 10}))  # it may still be starting
if BUCKET not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
    s3.create_bucket(Bucket=BUCKET)
os.execvp("mlflow", ["mlflow", "server", "--artifacts-destination", f"s3://{BUCKET}/mlflow"])
