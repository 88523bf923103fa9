# One daemon, with the ledger on a block volume. Build the image from the Containerfile, set
# `ledger = "/var/lib/relay/relay.db"` in relay.toml, and then:
#
#   kubectl create configmap relay --from-file=relay.toml
#   kubectl create secret generic relay --from-env-file=secrets.env   # GITHUB_TOKEN, RELAY_LISTEN_TOKEN
#   kubectl apply --filename kubernetes.yml
#   kubectl exec deploy/relay -- relay --config /etc/relay/relay.toml status
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: relay }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 1Gi } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: relay }
spec:
  replicas: 1
  strategy: { type: Recreate }        # the old pod lets go of the volume first
  selector: { matchLabels: { app: relay } }
  template:
    metadata: { labels: { app: relay } }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext: { runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532 }
      containers:
        - name: relay
          image: registry.example.com/relay:1
          command: [relay, daemon, --config, /etc/relay/relay.toml, --log-format, json]
          args: [--listen, "0.0.0.0:8080"]
          livenessProbe: { httpGet: { path: /healthz, port: 8080 }, periodSeconds: 30 }
          envFrom: [{ secretRef: { name: relay } }]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/relay }   # no subPath, so that edits arrive
            - { name: ledger, mountPath: /var/lib/relay }
            - { name: tmp, mountPath: /tmp }            # keeps a failing relay from repeating its alert
      volumes:
        - { name: config, configMap: { name: relay } }
        - { name: ledger, persistentVolumeClaim: { claimName: relay } }
        - { name: tmp, emptyDir: {} }
