# The server, in the cluster that runs its sandboxes. Apply sandboxes.yml first, and put in your own image.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: agentos, namespace: agentos}
spec:
  serviceName: agentos
  selector:
    matchLabels: {app: agentos}
  template:
    metadata:
      labels: {app: agentos}
    spec:
      serviceAccountName: agentos
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120 # to save the work of running agents
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: localhost/agentos:local
          # The first start writes the settings, which are then yours to change.
          command:
            - sh
            - -ec
            - |
              mkdir -p -m 700 "$AGENTOS_HOME"
              test -e "$AGENTOS_HOME/config.yml" ||
                printf 'targets:\n  kubernetes: {kind: kubernetes}\n  bubblewrap: {disabled: true}\n' >"$AGENTOS_HOME/config.yml"
              exec agentos serve --listen 0.0.0.0:7420
          envFrom:
            - secretRef: {name: agentos, optional: true} # ANTHROPIC_API_KEY and the like
          ports:
            - {name: http, containerPort: 7420}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/agentos}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata: {name: agentos, namespace: agentos}
spec:
  selector: {app: agentos}
  ports:
    - {name: http, port: 7420}
