global:
  scrape_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: voicelr
    # By DNS, so that every replica of a scaled service is found.
    dns_sd_configs:
      - {names: [front, calibration, interactive, batch], type: A, port: 9464}
