{{- /* toYaml corrupts C1 controls and line separators, and Helm deletes "<no value>". JSON can escape them all. */}}
{{- define "encode" }}
  {{- $json := toJson . }}
  {{- if regexMatch `u003cno value|u202[89]|[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]` $json }}
    {{- range concat (untilStep 0x7f 0xa0 1) (list 0xfeff 0xfffe 0xffff) }}
      {{- $json = replace (printf "%c" .) (printf `\u%04x` .) $json }}
    {{- end }}
    {{- $json }}
  {{- else }}
    {{- toYaml . }}
  {{- end }}
{{- end }}
{{- $spec := deepCopy .Values.spec }}
{{- $pod := (first $spec.replicatedJobs).template.spec.template.spec }}
{{- $_ := set (first $pod.containers) "image" (required "image is required" .Values.image) -}}
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  {{- include "encode" .Values.metadata | nindent 2 }}
spec:
  {{- include "encode" $spec | nindent 2 }}
