{{- if .Values.trial.enabled }}
{{- range $part, $port := dict "redis" 6379 "s3" 9000 }}
{{- $own := index $.Values.trial $part }}
---
apiVersion: v1
kind: Service
metadata: {{- include "voicelr.metadata" (list $ $part) | nindent 2 }}
spec:
  selector: {{- include "voicelr.selector" (list $ $part) | nindent 4 }}
  ports:
    - {name: tls, port: {{ $port }}, targetPort: tls}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "voicelr.metadata" (list $ $part) | nindent 2 }}
spec:
  serviceName: {{ $.Release.Name }}-{{ $part }}
  selector:
    matchLabels: {{- include "voicelr.selector" (list $ $part) | nindent 6 }}
  {{- if eq $part "s3" }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: {{ $own.storage }}}
  {{- end }}
  template:
    metadata:
      labels: {{- include "voicelr.selector" (list $ $part) | nindent 8 }}
    spec:
      {{- include "voicelr.pod" $ | nindent 6 }}
      containers:
        - name: {{ $part }}
          image: {{ $own.image | quote }}
          {{- if eq $part "redis" }}
          command: [redis-server, --bind, 0.0.0.0, --port, "0", --tls-port, "6379", --tls-auth-clients, "no",
            --tls-cert-file, /secrets/tls/public.crt, --tls-key-file, /secrets/tls/private.key,
            --save, "", --requirepass, $(REDIS_PASSWORD)]
          env:
            {{- include "voicelr.backend" (list $ "REDIS_PASSWORD" "redis-password") | nindent 12 }}
          {{- else }}
          # A folder that is there at the start becomes a bucket.
          command:
            - sh
            - -ec
            - >-
              mkdir -p /data/store/{{ $.Values.s3.bucket }} &&
              exec minio server --quiet --address 0.0.0.0:9000 --certs-dir /secrets/tls /data/store
          env:
            {{- include "voicelr.backend" (list $ "MINIO_ROOT_USER" "s3-access-key") | nindent 12 }}
            {{- include "voicelr.backend" (list $ "MINIO_ROOT_PASSWORD" "s3-secret-key") | nindent 12 }}
            - {name: MINIO_BROWSER, value: "off"}
            - {name: MINIO_UPDATE, value: "off"}
            - {name: HOME, value: /tmp}
          {{- end }}
          ports:
            - {name: tls, containerPort: {{ $port }}}
          {{- include "voicelr.probes" "tls" | nindent 10 }}
          {{- include "voicelr.container" $ | nindent 10 }}
          resources: {{- toYaml $own.resources | nindent 12 }}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
            {{- if eq $part "s3" }}
            - {name: data, mountPath: /data}
            {{- end }}
      volumes:
        - name: scratch
          emptyDir: {}
        - name: tls
          secret:
            secretName: {{ $.Values.secrets.tls | quote }}
            defaultMode: 288 # 0440
            items:
              - {key: tls.crt, path: public.crt}
              - {key: tls.key, path: private.key}
              # MinIO stops if it cannot make this folder.
              - {key: tls.crt, path: CAs/public.crt}
{{- end }}
{{- end }}
