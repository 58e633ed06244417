{{- define "accelfit.subjects" -}}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: {{ .Release.Namespace | quote }}}]
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "accelfit.metadata" . | nindent 2 }}
---
# What accelfit needs beyond kube-scheduler's own roles: to annotate a pod, to lock a node and to read quotas.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: accelfit-cards}
rules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [patch]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
{{- $roles := dict "accelfit-cards" "accelfit-cards" "accelfit-kube-scheduler" "system:kube-scheduler" "accelfit-volume-scheduler" "system:volume-scheduler" }}
{{- if eq .Values.frontEnd "plugin" }}
{{- $_ := set $roles "accelfit-gangs" "accelfit-gangs" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: accelfit-gangs}
rules:
  - {apiGroups: [scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
{{- else }}
---
# For the port on which kube-scheduler answers its probe.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: accelfit-authentication-reader, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
{{ include "accelfit.subjects" . }}
{{- end }}
{{- range $binding, $role := $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $binding }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $role }}}
{{ include "accelfit.subjects" $ }}
{{- end }}
---
# One lease, by name. Each bind reads it, so an upgrade that changes the name stops the old pods' binds before the new pods start.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: accelfit-lease, namespace: {{ .Release.Namespace | quote }}}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ include "accelfit.schedulerName" . | quote }}], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: accelfit-lease, namespace: {{ .Release.Namespace | quote }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: accelfit-lease}
{{ include "accelfit.subjects" . }}
