# A trial on one machine. Its variables come from deploy/trial-secrets; docs/kubernetes.md has the commands.
name: voicelr

x-confined: &confined
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-environment: &environment
  VOICELR_REDIS_URL: rediss://:${REDIS_PASSWORD:?Pass the --env-file that deploy/trial-secrets wrote}@redis:6379
  VOICELR_S3_URL: https://s3:9000
  VOICELR_S3_ACCESS_KEY: ${S3_ACCESS_KEY:?}
  VOICELR_S3_SECRET_KEY: ${S3_SECRET_KEY:?}
  VOICELR_CA_FILE: /secrets/tls/ca.crt
  VOICELR_METRICS_LISTEN: 0.0.0.0:9464

x-server-environment: &server-environment
  <<: *environment
  VOICELR_LISTEN: 0.0.0.0:50051
  VOICELR_TLS_CERT_FILE: /secrets/tls/tls.crt
  VOICELR_TLS_KEY_FILE: /secrets/tls/tls.key
  VOICELR_CALLERS_FILE: /secrets/callers/callers.toml

x-voicelr: &voicelr
  <<: *confined
  image: ${VOICELR_IMAGE:-voicelr:0.1.0}
  pull_policy: never
  depends_on: [redis, s3]
  healthcheck:
    test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 9464), 3)"]
    interval: 10s
    start_period: 60s

x-server: &server
  <<: *voicelr
  stop_grace_period: 40s
  volumes: ["${SECRETS:?}/tls:/secrets/tls:ro", "${SECRETS}/callers:/secrets/callers:ro"]

x-worker: &worker
  <<: *voicelr
  environment: *environment
  stop_grace_period: 2m
  volumes: ["${SECRETS}/tls/ca.crt:/secrets/tls/ca.crt:ro"]

services:
  front:
    <<: *server
    command: [serve, front]
    environment:
      <<: *server-environment
      VOICELR_CALIBRATION_SERVER: calibration:50051
      VOICELR_RELAY_TOKEN: ${RELAY_TOKEN:?}
    ports: ["127.0.0.1:50051:50051"]
  calibration:
    <<: *server
    command: [serve, calibration]
    environment: *server-environment
  interactive:
    <<: *worker
    command: [worker, interactive]
  batch:
    <<: *worker
    command: [worker, batch]

  redis:
    <<: *confined
    image: ${REDIS_IMAGE:-docker.io/library/redis:8.2}
    user: "10001:10001"
    entrypoint: [redis-server]
    command: >-
      --port 0 --tls-port 6379 --tls-auth-clients no --tls-cert-file /tls/tls.crt --tls-key-file /tls/tls.key
      --save "" --requirepass ${REDIS_PASSWORD}
    volumes: ["${SECRETS}/tls:/tls:ro"]
  s3:
    <<: *confined
    image: ${S3_IMAGE:-quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z}
    # A folder that is there at the start becomes a bucket.
    entrypoint: [sh, -ec, "mkdir -p /data/voicelr && exec minio server --quiet --certs-dir /tmp/certs /data"]
    environment:
      MINIO_ROOT_USER: ${S3_ACCESS_KEY}
      MINIO_ROOT_PASSWORD: ${S3_SECRET_KEY}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
      HOME: /tmp
    volumes:
      - store:/data
      - ${SECRETS}/tls/tls.crt:/tmp/certs/public.crt:ro
      - ${SECRETS}/tls/tls.key:/tmp/certs/private.key:ro

  prometheus:
    <<: *confined
    image: ${PROMETHEUS_IMAGE:-quay.io/prometheus/prometheus:v3.5.0}
    volumes:
      - metrics:/prometheus
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../chart/monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
    ports: ["127.0.0.1:9090:9090"]
  grafana:
    <<: *confined
    image: ${GRAFANA_IMAGE:-docker.io/grafana/grafana:12.1.0}
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - grafana:/var/lib/grafana
      - ./datasource.yaml:/etc/grafana/provisioning/datasources/voicelr.yaml:ro
      - ./dashboards.yaml:/etc/grafana/provisioning/dashboards/voicelr.yaml:ro
      - ../chart/monitoring/dashboard.json:/etc/dashboards/voicelr.json:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  store:
  metrics:
  grafana:
