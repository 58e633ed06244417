{{- if .Values.monitoring.enabled }}
{{- $labels := merge (dict "app.kubernetes.io/name" "accelfit-scheduler") (default dict .Values.monitoring.labels) -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "accelfit.metadata" . | nindent 2 }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: { {{- include "accelfit.label" . }}}
  endpoints:
    - port: metrics
      path: /metrics
      params: {hami: [leader]}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "accelfit.metadata" . | nindent 2 }}
  labels: {{ toJson $labels }}
spec: {{- regexReplaceAllLiteral `https://\S+#` (.Files.Get "files/alerts.yaml" | trim) (print .Values.monitoring.runbookURL "#") | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: accelfit-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge $labels (dict "grafana_dashboard" "1") | toJson }}
data:
  accelfit.json: | {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
