{{/* Each of these takes the list: root, part. */}}

{{- define "voicelr.selector" -}}
app.kubernetes.io/name: voicelr
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with index . 1 }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "voicelr.metadata" -}}
{{- $root := first . -}}
name: {{ $root.Release.Name }}-{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "voicelr.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* Takes the list: root, variable, key. */}}
{{- define "voicelr.backend" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef: {name: {{ (first .).Values.secrets.backends | quote }}, key: {{ index . 2 }}}
{{- end }}

{{- define "voicelr.pod" -}}
automountServiceAccountToken: false
# Service links would add VOICELR_* variables, and a process refuses those that it does not know.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "voicelr.container" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes a port's name. Each process opens its port once it can work. */}}
{{- define "voicelr.probes" -}}
startupProbe: {tcpSocket: {port: {{ . }}}, periodSeconds: 1, failureThreshold: 300}
readinessProbe: {tcpSocket: {port: {{ . }}}, periodSeconds: 5}
livenessProbe: {tcpSocket: {port: {{ . }}}, periodSeconds: 20, timeoutSeconds: 5}
{{- end }}
