apiVersion: 1
providers:
  - {name: voicelr, type: file, options: {path: /etc/dashboards}}
