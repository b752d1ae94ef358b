groups:
  - name: voicelr
    rules:
      - alert: VoicelrCalibrationDrift
        expr: max by (namespace, calibration) (voicelr_calibration_drift) > 0.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Recent scores under {{ $labels.calibration }} are unlike its validation's. Validate on recent recordings.
      - alert: VoicelrCalibrationStale
        expr: max by (namespace, calibration) (voicelr_calibration_age_seconds) > 365 * 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.calibration }} is in use, and over a year old. Refit it, or validate again."
      - alert: VoicelrBacklog
        expr: sum by (namespace, lane) (voicelr_steps{lane="interactive", state="queued"}) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Comparisons are queueing. Add interactive workers.
      - alert: VoicelrBacklog
        expr: sum by (namespace, lane) (voicelr_steps{lane="batch", state="queued"}) > 100
        for: 2h
        labels: {severity: info}
        annotations:
          summary: Jobs have been queueing for two hours. Add batch workers.
      - alert: VoicelrStalled
        expr: >-
          sum by (namespace, lane) (voicelr_steps{state="queued"}) > 0
          unless sum by (namespace, lane) (voicelr_steps{state="running"}) > 0
          unless sum by (namespace, lane) (rate(voicelr_step_outcomes_total[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Steps wait in the {{ $labels.lane }} lane, and no worker takes any.
      # A refusal is an answer, and not counted here. The second term sees an outcome's first time, which no rate does.
      - alert: VoicelrStepsFailing
        expr: >-
          count by (namespace, outcome) (
            increase(voicelr_step_outcomes_total{outcome=~"INTERNAL|RELEASE_MISMATCH|UNAVAILABLE|.*DAMAGED"}[15m]) > 0
            or voicelr_step_outcomes_total{outcome=~"INTERNAL|RELEASE_MISMATCH|UNAVAILABLE|.*DAMAGED"}
              unless voicelr_step_outcomes_total offset 15m
          )
        labels: {severity: warning}
        annotations:
          summary: Steps fail with {{ $labels.outcome }}. See the workers' logs.
      - alert: VoicelrStepsCrashing
        expr: sum by (namespace) (increase(voicelr_steps_resent_total{cause="crashed"}[15m])) > 2
        labels: {severity: warning}
        annotations:
          summary: Workers die during steps. Check their memory limit.
      - alert: VoicelrCallsFailing
        expr: >-
          sum by (namespace) (rate(voicelr_requests_total{code=~"INTERNAL|UNAVAILABLE|DATA_LOSS"}[5m]))
          / sum by (namespace) (rate(voicelr_requests_total{method!="Check"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of calls fail. Check Redis, S3, the calibration service and the callers' file.
