# A patch that runs accelfit-scheduler in place of kube-scheduler and the extender. Turn it on in kustomization.yaml.
# Both use one lease, so a rolling update moves a cluster either way.
apiVersion: apps/v1
kind: Deployment
metadata: {name: accelfit-scheduler, namespace: accelfit}
spec:
  template:
    spec:
      containers:
        - $patch: replace
        - name: scheduler
          image: accelfit-extender
          command: [accelfit-scheduler]
          args:
            - --http_bind=:8443
            - --cert_file=/tls/tls.crt
            - --key_file=/tls/tls.key
            - --metrics-bind-address=:9395
            - --leader-elect-resource-namespace=accelfit
          ports:
            - {name: https, containerPort: 8443}
            - {name: metrics, containerPort: 9395}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
          resources:
            requests: {cpu: 200m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: tls, mountPath: /tls, readOnly: true}]
