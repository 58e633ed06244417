# Generated from kube/chart by make manifests.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: accelfit
webhooks:
  - name: pods.accelfit.svc
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: accelfit-scheduler, namespace: "accelfit", port: 443, path: /webhook}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    namespaceSelector:
      matchExpressions:
        - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
    objectSelector:
      matchExpressions:
        - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
    # Every pod of the cluster passes here, so an outage must not stop their creation.
    failurePolicy: Ignore
    # Another webhook may add a container that asks for cards.
    reinvocationPolicy: IfNeeded
    sideEffects: None
    timeoutSeconds: 10
