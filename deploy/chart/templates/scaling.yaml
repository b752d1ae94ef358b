{{- if .Values.keda.enabled }}
{{- range $lane := list "interactive" "batch" }}
{{- $own := index $.Values $lane }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "voicelr.metadata" (list $ $lane) | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ $.Release.Name }}-{{ $lane }}}
  minReplicaCount: {{ $own.replicas }}
  maxReplicaCount: {{ $own.maxReplicas }}
  triggers:
    # The length of Redis's list leaves out running steps, and would scale busy workers in.
    - type: prometheus
      metadata:
        serverAddress: {{ $.Values.keda.prometheus | quote }}
        query: sum(voicelr_steps{namespace="{{ $.Release.Namespace }}",service="{{ $.Release.Name }}-metrics",lane="{{ $lane }}"})
        threshold: "{{ mul 2 $own.processes }}"
{{- end }}
{{- end }}
