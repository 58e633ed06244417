{{- /* This makes no object. It refuses a release that could not start, or would decide for a node that HAMi's scheduler decides for. */}}

{{- /* Only a real cluster's APIs have kinds. With no cluster the version may be helm's own, which says nothing. */}}
{{- if and (eq .Values.frontEnd "plugin") (.Capabilities.APIVersions.Has "apps/v1/Deployment") (semverCompare "< 1.34.0-0" .Capabilities.KubeVersion.Version) }}
  {{- fail (printf "the plugin is kube-scheduler 1.34, and this cluster is %s: set frontEnd=extender" .Capabilities.KubeVersion.Version) }}
{{- end }}

{{- $online := lookup "v1" "Namespace" "" "kube-system" }}
{{- if $online }}

{{- with .Values.deviceConfigMap }}
  {{- if not (lookup "v1" "ConfigMap" $.Release.Namespace .) }}
    {{- fail (printf "namespace %s has no ConfigMap %s: install in the namespace of HAMi's release, or set deviceConfigMap" $.Release.Namespace .) }}
  {{- end }}
{{- end }}

{{- $name := include "accelfit.schedulerName" . }}
{{- $ours := include "accelfit.nodeLabels" . | splitList "," | compact }}
{{- range $hami := (lookup "apps/v1" "Deployment" "" "").items }}
  {{- if and (eq (dig "metadata" "labels" "app.kubernetes.io/component" "" $hami) "hami-scheduler") $hami.spec.replicas }}
    {{- $flags := list }}
    {{- range $hami.spec.template.spec.containers }}{{ $flags = concat $flags (default list .command) (default list .args) }}{{ end }}
    {{- $sameName := has (print "--scheduler-name=" $name) $flags }}
    {{- $sameLease := and (has "--leader-elect=true" $flags) (has (print "--leader-elect-resource-name=" $name) $flags) (eq $hami.metadata.namespace $.Release.Namespace) }}
    {{- $apart := false }}
    {{- range $flags }}
      {{- if hasPrefix "--node-label-selector=" . }}
        {{- range $theirs := trimPrefix "--node-label-selector=" . | splitList "," }}
          {{- range $ours }}
            {{- $apart = or $apart (and (ne . $theirs) (eq (first (splitList "=" .)) (first (splitList "=" $theirs)))) }}
          {{- end }}
        {{- end }}
      {{- end }}
    {{- end }}
    {{- $who := printf "HAMi's scheduler, the Deployment %s/%s," $hami.metadata.namespace $hami.metadata.name }}
    {{- if and (not $sameLease) (or $sameName (and (not $apart) (not $.Values.trial))) }}
      {{- fail (printf "%s does not hold the lease %s/%s, so both would decide: install in its namespace with its schedulerName and set scheduler.leaderElect=true on its chart, or stop it" $who $.Release.Namespace $name) }}
    {{- else if not (or $sameLease $apart) }}
      {{- fail (printf "%s would decide for the trial's nodes too: label its own nodes accelfit/scheduler=hami, and set scheduler.nodeLabelSelector.accelfit/scheduler=hami on its chart. global.managedNodeSelector does not do this" $who) }}
    {{- else if or (ne (dig "status" "observedGeneration" 0 $hami | int) (int $hami.metadata.generation)) (ne (dig "status" "updatedReplicas" 0 $hami | int) (dig "status" "replicas" 0 $hami | int)) }}
      {{- fail (printf "%s still has old pods, which may decide for any node: wait for its rollout" $who) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- end }}
