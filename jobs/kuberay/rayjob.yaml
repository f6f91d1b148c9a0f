# UNTESTED: this has never run on Kubernetes. Needs KubeRay 1.6 or later.
#
# Push the image of the Dockerfile beside this file, put its name and your bucket below, and:
#
#   kubectl create secret generic distbli-s3 \
#       --from-literal=AWS_ACCESS_KEY_ID=... --from-literal=AWS_SECRET_ACCESS_KEY=...
#   kubectl apply -f jobs/kuberay/rayjob.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: distbli
spec:
  # ray.num_cpus is the number of actors asked for, which the autoscaler makes room for.
  entrypoint: >-
    distbli run ray.address=auto ray.num_cpus=64 pairs=[*-*]
    data.vectors=s3://BUCKET/vectors out=s3://BUCKET/runs/all
  backoffLimit: 2 # after losing the head, a new cluster resumes from out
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
          containers:
            - name: head
              image: distbli:0.1.0
              envFrom: # only the driver reads and writes files
                - secretRef:
                    name: distbli-s3
              resources:
                requests: { cpu: "2", memory: 16Gi }
                limits: { cpu: "2", memory: 16Gi }
    workerGroupSpecs:
      - groupName: workers
        replicas: 1
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: distbli:0.1.0
                resources:
                  requests: { cpu: "8", memory: 16Gi }
                  limits: { cpu: "8", memory: 16Gi }
