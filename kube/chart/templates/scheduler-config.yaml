{{- if eq .Values.frontEnd "extender" -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "accelfit.metadata" . | nindent 2 }}
data:
  scheduler-config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    # Below 100, the extender is shown only some of a large cluster's nodes, and refuses pods that fit on the others.
    percentageOfNodesToScore: 100
    # The defaults, 50 and 100, are used up by the status updates of a burst's refused pods.
    clientConnection: {qps: 500, burst: 1000}
    leaderElection: {leaderElect: true, resourceName: {{ include "accelfit.schedulerName" . | quote }}, resourceNamespace: {{ .Release.Namespace | quote }}}
    profiles:
      - schedulerName: {{ include "accelfit.schedulerName" . | quote }}
    extenders:
      - urlPrefix: https://127.0.0.1:8443
        enableHTTPS: true
        # The certificate names the Service, and this call never leaves the pod.
        tlsConfig: {insecure: true}
        filterVerb: filter
        bindVerb: bind
        nodeCacheCapable: true
        httpTimeout: 30s
        managedResources:
          {{- range concat (.Files.Get "files/resources.yaml" | fromYamlArray) (default list .Values.extender.extraResources) | uniq }}
          - {name: {{ . }}, ignoredByScheduler: true}
          {{- end }}
{{- end }}
