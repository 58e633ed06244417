{{/* The objects have fixed names, so that helm refuses a second release on one cluster. */}}
{{- define "accelfit.metadata" -}}
name: accelfit-scheduler
namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "accelfit.label" -}}
app.kubernetes.io/name: accelfit-scheduler
{{- end }}

{{- define "accelfit.schedulerName" -}}
{{ if .Values.trial }}accelfit-scheduler{{ else }}{{ .Values.schedulerName }}{{ end }}
{{- end }}

{{/*
When a trial ends, its pods must not go on giving out its name, which nobody will answer to. So it has a port of its own: another name in the pod,
which takes them out of the Service, and another number in the Service, which has the API server leave the connections that it has to them.
*/}}
{{- define "accelfit.webhookPort" -}}
{{ ternary 8443 443 .Values.trial }}
{{- end }}

{{/* The labels of the nodes that are served, as key=value,... */}}
{{- define "accelfit.nodeLabels" -}}
{{- $labels := deepCopy (default dict .Values.nodeLabelSelector) }}
{{- if .Values.trial }}{{ $_ := set $labels "accelfit/scheduler" "accelfit" }}{{ end }}
{{- $pairs := list }}
{{- range $key, $value := $labels }}{{ $pairs = append $pairs (printf "%s=%s" $key $value) }}{{ end }}
{{- join "," $pairs }}
{{- end }}

{{- define "accelfit.args" -}}
{{- $name := include "accelfit.schedulerName" . }}
{{- $args := list "--http_bind=:8443" "--cert_file=/tls/tls.crt" "--key_file=/tls/tls.key" "--metrics-bind-address=:9395"
      (print "--scheduler-name=" $name) "--leader-elect=true"
      (print "--leader-elect-resource-name=" $name) (print "--leader-elect-resource-namespace=" .Release.Namespace)
      (print "--node-scheduler-policy=" .Values.nodeSchedulerPolicy) (print "--gpu-scheduler-policy=" .Values.gpuSchedulerPolicy) }}
{{- if eq .Values.frontEnd "plugin" }}
  {{- /* YAML reads a bare on or off as a boolean. */}}
  {{- $args = append $args (print "--preemption=" (toString .Values.preemption | replace "true" "on" | replace "false" "off")) }}
{{- end }}
{{- with include "accelfit.nodeLabels" . }}{{ $args = append $args (print "--node-label-selector=" .) }}{{ end }}
{{- if .Values.deviceConfigMap }}{{ $args = append $args "--device-config-file=/devices/device-config.yaml" }}{{ end }}
{{- concat $args (default list .Values.extraArgs) | toYaml }}
{{- end }}

{{- define "accelfit.restricted" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
