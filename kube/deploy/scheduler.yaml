# Generated from kube/chart by make manifests.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: accelfit-scheduler
  namespace: "accelfit"
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: accelfit-scheduler}
---
apiVersion: v1
kind: Service
metadata:
  name: accelfit-scheduler
  namespace: "accelfit"
  labels: {app.kubernetes.io/name: accelfit-scheduler}
spec:
  selector: {app.kubernetes.io/name: accelfit-scheduler}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 9395, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: accelfit-scheduler
  namespace: "accelfit"
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: accelfit-scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: accelfit-scheduler, hami.io/webhook: ignore}
      annotations:
        checksum/config: "f259e54c4757ed0bebf402442323e7d6298d35d6bbbae98ccb910823a34e644f"
    spec:
      serviceAccountName: accelfit-scheduler
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: accelfit-scheduler}
      containers:
        - name: kube-scheduler
          image: "registry.k8s.io/kube-scheduler:v1.34.3"
          command: [kube-scheduler, --config=/config/scheduler-config.yaml]
          livenessProbe:
            httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
            initialDelaySeconds: 15
          resources:
            requests:
              cpu: 200m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: config, mountPath: /config, readOnly: true}]
        - name: extender
          image: "accelfit-extender:latest"
          command: [accelfit-extender]
          args:
            - --http_bind=:8443
            - --cert_file=/tls/tls.crt
            - --key_file=/tls/tls.key
            - --metrics-bind-address=:9395
            - --scheduler-name=hami-scheduler
            - --leader-elect=true
            - --leader-elect-resource-name=hami-scheduler
            - --leader-elect-resource-namespace=accelfit
            - --node-scheduler-policy=binpack
            - --gpu-scheduler-policy=spread
            - -v=4
          ports:
            - {name: https, containerPort: 8443}
            - {name: metrics, containerPort: 9395}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
          resources:
            requests:
              cpu: 200m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - {name: tls, secret: {secretName: accelfit-scheduler-tls}}
        - {name: config, configMap: {name: accelfit-scheduler}}
