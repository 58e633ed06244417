# The other files here are ../chart rendered. Change them with a patch, or use the chart.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [rbac.yaml, scheduler.yaml, webhook.yaml]
# For gangs and preemption, run the plugin in place of the extender. Both use one lease, so a rolling update moves a cluster either way.
#patches: [{path: plugin.yaml}]
configMapGenerator:
  - {name: accelfit-scheduler, namespace: accelfit, files: [scheduler-config.yaml]}
images:
  # Name the image that you built from the Dockerfile, and your cluster's version of kube-scheduler.
  - {name: accelfit-extender, newName: accelfit-extender, newTag: latest}
  - {name: registry.k8s.io/kube-scheduler, newTag: v1.34.3}
