# UNTESTED: this has never run on Kubernetes. It follows the source of KubeRay 1.7.
#
# Push the image of the Dockerfile beside this file, put its name and your bucket below, and:
#
#   kubectl create secret generic distbli-s3 \
#       --from-literal=AWS_ACCESS_KEY_ID=... --from-literal=AWS_SECRET_ACCESS_KEY=...
#   kubectl apply -f jobs/kuberay/rayjob.yaml
#
# A head whose pod is gone is retried at once. One whose machine only stops answering is not, once
# KubeRay has asked it in vain for 300 s: keep the head off spot machines, and give the operator
# RAYJOB_STATUS_CHECK_TIMEOUT_SECONDS=1800, so that Kubernetes has time to remove that pod first.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: distbli
spec:
  entrypoint: sh -fc 'distbli run ray.address=auto $SETTINGS'
  submissionMode: SidecarMode # in which the loss of the head's pod counts as a failure to retry
  backoffLimit: 2 # a new cluster then resumes from out
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 300
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token # KubeRay makes the token, and hands it to every pod
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # the head is left to the driver
      template:
        spec:
          # KubeRay retries every failure of the job, so a mistake must stop it before that.
          # `kubectl logs HEAD_POD -c plan` then names it, and no worker has been started.
          initContainers:
            - name: plan
              image: &image distbli:0.2.0
              command: [sh, -fc, distbli run $SETTINGS --dry-run]
              env: &settings
                - name: SETTINGS # ray.num_cpus is the most that the autoscaler is asked for
                  value: >-
                    ray.num_cpus=64 pairs=[*-*]
                    data.vectors=s3://BUCKET/vectors out=s3://BUCKET/runs/all
              envFrom: &credentials
                - secretRef:
                    name: distbli-s3
          containers:
            - name: head
              image: *image
              env: *settings
              envFrom: *credentials
              resources:
                requests: { cpu: "2", memory: 16Gi }
                limits: { cpu: "2", memory: 16Gi }
    workerGroupSpecs:
      - groupName: workers
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams:
          # KubeRay would offer the whole limit, of which the object store takes 8 GB.
          object-store-memory: "8000000000"
          memory: "24000000000"
        template:
          spec:
            containers:
              - name: worker
                image: *image
                envFrom: *credentials # without them, the driver reads and writes for the workers
                resources:
                  requests: { cpu: "8", memory: 32Gi }
                  limits: { cpu: "8", memory: 32Gi }
