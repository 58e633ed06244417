{{- $s := .Values.scheduler }}
apiVersion: v1
kind: ConfigMap
metadata: {name: hami-scheduler-device}
data:
  device-config.yaml: |
    nvidia: {resourceCountName: nvidia.com/gpu, resourceMemoryName: nvidia.com/gpumem, resourceCoreName: nvidia.com/gpucores,
      defaultGPUNum: 1, gpuCorePolicy: {{ .Values.devices.nvidia.gpuCorePolicy }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hami-scheduler}
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    leaderElection: {leaderElect: {{ $s.leaderElect }}, resourceName: hami-scheduler, resourceNamespace: {{ .Release.Namespace }}}
    profiles: [{schedulerName: hami-scheduler}]
    extenders:
      - {urlPrefix: "https://127.0.0.1:443", enableHTTPS: true, tlsConfig: {insecure: true}, filterVerb: filter, bindVerb: bind, nodeCacheCapable: true, httpTimeout: 30s,
        managedResources: [{{ range list "gpu" "gpumem" "gpucores" }}{name: nvidia.com/{{ . }}, ignoredByScheduler: true}, {{ end }}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hami-scheduler
  labels: {app.kubernetes.io/component: hami-scheduler}
spec:
  replicas: {{ ternary $s.replicas 1 $s.leaderElect }}
  selector:
    matchLabels: {app.kubernetes.io/component: hami-scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/component: hami-scheduler}
    spec:
      containers:
        - name: kube-scheduler
          image: none
          command: [kube-scheduler, --config=/config/config.yaml]
          volumeMounts: [{name: config, mountPath: /config}]
        - name: vgpu-scheduler-extender
          image: none
          command:
            - scheduler
            - --cert_file=/tls/tls.crt
            - --key_file=/tls/tls.key
            - --scheduler-name=hami-scheduler
            - --gpu-scheduler-policy={{ $s.defaultSchedulerPolicy.gpuSchedulerPolicy }}
            - --leader-elect={{ $s.leaderElect }}
            - --leader-elect-resource-name=hami-scheduler
            - --leader-elect-resource-namespace={{ .Release.Namespace }}
            {{- range $key, $value := $s.nodeLabelSelector }}
            - --node-label-selector={{ $key }}={{ $value }}
            {{- end }}
          volumeMounts: [{name: tls, mountPath: /tls}]
      volumes:
        - {name: config, configMap: {name: hami-scheduler}}
        - {name: tls, secret: {secretName: hami-scheduler-tls}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: hami-device-plugin}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: hami-device-plugin}
  template:
    metadata:
      labels: {app.kubernetes.io/component: hami-device-plugin}
      # The real one has a checksum of kube-scheduler's configuration, in which these two have a part.
      annotations: {checksum/hami-scheduler-config: "{{ $s.leaderElect }} {{ $s.admissionWebhook.enabled }}"}
    spec:
      containers: [{name: device-plugin, image: none}]
---
apiVersion: v1
kind: Service
metadata: {name: hami-scheduler}
spec:
  selector: {app.kubernetes.io/component: hami-scheduler}
  ports: [{port: 443}]
{{- if $s.admissionWebhook.enabled }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: hami-webhook}
webhooks:
  - name: vgpu.hami.io
    admissionReviewVersions: [v1beta1]
    clientConfig:
      service: {name: hami-scheduler, namespace: {{ .Release.Namespace }}, path: /webhook}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    namespaceSelector: {{ toJson $s.admissionWebhook.namespaceSelector }}
    objectSelector:
      matchExpressions: [{key: hami.io/webhook, operator: NotIn, values: [ignore]}{{ range $s.admissionWebhook.objectSelector.matchExpressions }}, {{ toJson . }}{{ end }}]
    failurePolicy: Ignore
    sideEffects: None
{{- end }}
