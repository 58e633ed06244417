{{- $host := printf "accelfit-scheduler.%s.svc" .Release.Namespace }}
{{- $caBundle := "" }}
{{- if eq .Values.tls.source "secret" }}
{{- $caBundle = default "" .Values.tls.caBundle | b64enc }}
{{- else if eq .Values.tls.source "generated" }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace "accelfit-scheduler-tls").data }}
{{- if not $data }}
  {{- $authority := genCA "accelfit" 3650 }}
  {{- $pair := genSignedCert "accelfit-scheduler" nil (list $host) 3650 $authority }}
  {{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
{{- $caBundle = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata: {name: accelfit-scheduler-tls, namespace: {{ .Release.Namespace | quote }}}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
---
{{- else }}
{{- if not .Values.tls.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "accelfit.metadata" . | nindent 2 }}
spec: {selfSigned: {}}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "accelfit.metadata" . | nindent 2 }}
spec:
  secretName: accelfit-scheduler-tls
  dnsNames: [{{ $host }}]
  {{- if not .Values.tls.issuerRef }}
  # A self-signed certificate is its own authority, so at each renewal the API server distrusts the pods until their Secret is mounted again.
  duration: 87600h
  {{- end }}
  issuerRef: {{ default (dict "kind" "Issuer" "name" "accelfit-scheduler") .Values.tls.issuerRef | toJson }}
---
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: accelfit
  {{- if eq .Values.tls.source "cert-manager" }}
  annotations: {cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/accelfit-scheduler}
  {{- end }}
webhooks:
  - name: pods.accelfit.svc
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: accelfit-scheduler, namespace: {{ .Release.Namespace | quote }}, port: {{ include "accelfit.webhookPort" . }}, path: /webhook}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    namespaceSelector:
      matchExpressions:
        - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
        {{- with .Values.webhook.excludedNamespaces }}
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson . }}}
        {{- end }}
        {{- if .Values.trial }}
        - {key: accelfit/scheduler, operator: In, values: [accelfit]}
        {{- end }}
    objectSelector:
      matchExpressions:
        - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
    # Every pod of the cluster passes here, so an outage must not stop their creation.
    failurePolicy: Ignore
    # Another webhook may add a container that asks for cards.
    reinvocationPolicy: IfNeeded
    sideEffects: None
    timeoutSeconds: 10
