{{- define "voicelr.parts" -}}
matchLabels: {{- include "voicelr.selector" (list (first .) "") | nindent 2 }}
matchExpressions:
  - {key: app.kubernetes.io/component, operator: In, values: {{ toJson (rest .) }}}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $own := include "voicelr.parts" (list . "front" "calibration" "interactive" "batch") }}
{{- $trial := include "voicelr.parts" (list . "redis" "s3") }}
# Whatever these policies do not allow is denied.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "voicelr.metadata" (list . "parts") | nindent 2 }}
spec:
  podSelector: {{- $own | nindent 4 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ toJson $policy.monitoring }}
      ports: [{port: 9464}]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- if .Values.trial.enabled }}
    - to:
        - podSelector: {{- $trial | nindent 12 }}
      ports: [{port: 6379}, {port: 9000}]
    {{- else }}
    {{- toYaml $policy.backends | nindent 4 }}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "voicelr.metadata" (list . "front") | nindent 2 }}
spec:
  podSelector: {{- include "voicelr.parts" (list . "front") | nindent 4 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ toJson $policy.clients }}
      ports: [{port: 50051}]
  egress:
    - to:
        - podSelector: {{- include "voicelr.parts" (list . "calibration") | nindent 12 }}
      ports: [{port: 50051}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "voicelr.metadata" (list . "calibration") | nindent 2 }}
spec:
  podSelector: {{- include "voicelr.parts" (list . "calibration") | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {{- include "voicelr.parts" (list . "front") | nindent 12 }}
      ports: [{port: 50051}]
{{- if .Values.trial.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "voicelr.metadata" (list . "trial") | nindent 2 }}
spec:
  podSelector: {{- $trial | nindent 4 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {{- $own | nindent 12 }}
      ports: [{port: 6379}, {port: 9000}]
{{- end }}
{{- end }}
