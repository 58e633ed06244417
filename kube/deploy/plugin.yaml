# Generated from kube/chart by make manifests.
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
    $patch: replace
    metadata:
      labels: {app.kubernetes.io/name: accelfit-scheduler, hami.io/webhook: ignore}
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
        - name: scheduler
          image: "accelfit-extender:latest"
          command: [accelfit-scheduler]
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
            - --preemption=on
          ports:
            - {name: https, containerPort: 8443}
            - {name: metrics, containerPort: 9395}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
          # Admission goes on until the Service has dropped the pod, since a pod that misses it goes to the default scheduler.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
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
