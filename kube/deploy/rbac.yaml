apiVersion: v1
kind: Namespace
metadata:
  name: accelfit
  labels: {hami.io/webhook: ignore}
---
# kube-scheduler and the extender share a pod, and so this account.
apiVersion: v1
kind: ServiceAccount
metadata: {name: accelfit-scheduler, namespace: accelfit}
---
# Every call that the extender makes, but for reading the lease. The plugin makes these too, and evicts with kube-scheduler's role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: accelfit-extender}
rules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: accelfit-extender}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: accelfit-extender}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: accelfit}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: accelfit-gangs}
rules:
  - {apiGroups: [scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: accelfit-gangs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: accelfit-gangs}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: accelfit}]
---
# The rest is what any second kube-scheduler needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: accelfit-kube-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: accelfit}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: accelfit-volume-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: accelfit}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: accelfit-authentication-reader, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: accelfit}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: accelfit-lease, namespace: accelfit}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [hami-scheduler], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: accelfit-lease, namespace: accelfit}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: accelfit-lease}
subjects: [{kind: ServiceAccount, name: accelfit-scheduler, namespace: accelfit}]
