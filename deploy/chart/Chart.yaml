apiVersion: v2
name: voicelr
description: Forensic voice comparison, with calibrated and validated likelihood ratios
type: application
version: 0.1.0
appVersion: 0.1.0
