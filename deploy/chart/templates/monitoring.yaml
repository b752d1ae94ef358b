{{- if and .Values.keda.enabled (not .Values.monitoring.enabled) }}
{{- fail "keda.enabled needs monitoring.enabled: KEDA reads the fronts' metrics from Prometheus." }}
{{- end }}
{{- if .Values.monitoring.enabled }}
{{- $metadata := include "voicelr.metadata" (list . "metrics") | fromYaml }}
{{- $metadata = merge $metadata (dict "labels" .Values.monitoring.labels) }}
apiVersion: v1
kind: Service
metadata: {{- include "voicelr.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "voicelr.selector" (list . "") | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "voicelr.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    - {port: metrics, interval: 15s}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "voicelr.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  voicelr.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
