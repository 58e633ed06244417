{{- $extender := eq .Values.frontEnd "extender" -}}
{{- $port := ternary "trial" "https" .Values.trial -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "accelfit.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: { {{- include "accelfit.label" . }}}
  template:
    metadata:
      labels: { {{- include "accelfit.label" . }}, hami.io/webhook: ignore}
      {{- if $extender }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/scheduler-config.yaml") . | sha256sum | quote }}
      {{- end }}
    spec:
      serviceAccountName: accelfit-scheduler
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}{{ dict $field $value | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { {{- include "accelfit.label" . }}}
      containers:
        {{- if $extender }}
        {{- $image := .Values.extender.kubeSchedulerImage }}
        {{- $version := semver .Capabilities.KubeVersion.Version }}
        - name: kube-scheduler
          image: {{ printf "%s:%s" $image.repository (default (printf "v%d.%d.%d" $version.Major $version.Minor $version.Patch) $image.tag) | quote }}
          command: [kube-scheduler, --config=/config/scheduler-config.yaml]
          livenessProbe:
            httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
            initialDelaySeconds: 15
          resources: {{- toYaml .Values.resources | nindent 12 }}
          {{- include "accelfit.restricted" . | nindent 10 }}
          volumeMounts: [{name: config, mountPath: /config, readOnly: true}]
        {{- end }}
        - name: {{ ternary "extender" "scheduler" $extender }}
          image: {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}
          command: [{{ ternary "accelfit-extender" "accelfit-scheduler" $extender }}]
          args: {{- include "accelfit.args" . | nindent 12 }}
          ports:
            - {name: {{ $port }}, containerPort: 8443}
            - {name: metrics, containerPort: 9395}
          livenessProbe:
            httpGet: {path: /healthz, port: {{ $port }}, scheme: HTTPS}
          readinessProbe:
            httpGet: {path: /readyz, port: {{ $port }}, scheme: HTTPS}
            periodSeconds: 2
          {{- if semverCompare ">= 1.30.0-0" .Capabilities.KubeVersion.Version }}
          # Admission goes on until the Service has dropped the pod, since a pod that misses it goes to the default scheduler.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          {{- include "accelfit.restricted" . | nindent 10 }}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
            {{- if .Values.deviceConfigMap }}
            - {name: devices, mountPath: /devices, readOnly: true}
            {{- end }}
      volumes:
        - {name: tls, secret: {secretName: accelfit-scheduler-tls}}
        {{- if $extender }}
        - {name: config, configMap: {name: accelfit-scheduler}}
        {{- end }}
        {{- with .Values.deviceConfigMap }}
        - {name: devices, configMap: {name: {{ quote . }}}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "accelfit.metadata" . | nindent 2 }}
  labels: { {{- include "accelfit.label" . }}}
spec:
  selector: { {{- include "accelfit.label" . }}}
  ports:
    - {name: https, port: {{ include "accelfit.webhookPort" . }}, targetPort: {{ $port }}}
    - {name: metrics, port: 9395, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "accelfit.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { {{- include "accelfit.label" . }}}
