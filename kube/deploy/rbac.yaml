# Generated from kube/chart by make manifests.
apiVersion: v1
kind: Namespace
metadata:
  name: accelfit
  labels: {hami.io/webhook: ignore}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: accelfit-scheduler
  namespace: "accelfit"
---
# What accelfit needs beyond kube-scheduler's own roles: to annotate a pod, to lock a node and to read quotas.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: accelfit-cards}
rules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [patch]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: accelfit-gangs}
rules:
  - {apiGroups: [scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: accelfit-cards}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "accelfit-cards"}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: "accelfit"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: accelfit-gangs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "accelfit-gangs"}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: "accelfit"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: accelfit-kube-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: "accelfit"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: accelfit-volume-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: "accelfit"}]
---
# One lease, by name. Each bind reads it, so an upgrade that changes the name stops the old pods' binds before the new pods start.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: accelfit-lease, namespace: "accelfit"}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: ["hami-scheduler"], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: accelfit-lease, namespace: "accelfit"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: accelfit-lease}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: "accelfit"}]
---
# For the port on which kube-scheduler answers its probe.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: accelfit-authentication-reader, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: "accelfit"}]
