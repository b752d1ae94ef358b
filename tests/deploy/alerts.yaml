rule_files: [../../deploy/chart/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'voicelr_calibration_drift{calibration="calibrations/a", pod="1"}', values: 0.3x40}
      - {series: 'voicelr_calibration_drift{calibration="calibrations/a", pod="2"}', values: 0.3x40}
      - {series: 'voicelr_calibration_drift{calibration="calibrations/b"}', values: 0.15x40}
      - {series: 'voicelr_calibration_age_seconds{calibration="calibrations/a"}', values: 31535000+60x40}
    alert_rule_test:
      - {alertname: VoicelrCalibrationDrift, eval_time: 29m}
      - alertname: VoicelrCalibrationDrift
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, calibration: calibrations/a}
            exp_annotations:
              summary: Recent scores under calibrations/a are unlike its validation's. Validate on recent recordings.
      - {alertname: VoicelrCalibrationStale, eval_time: 16m}
      - alertname: VoicelrCalibrationStale
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, calibration: calibrations/a}
            exp_annotations: {summary: "calibrations/a is in use, and over a year old. Refit it, or validate again."}

  # Two fronts' queues add up. The interactive workers are busy, and the batch workers stop after an hour.
  - interval: 1m
    input_series:
      - {series: 'voicelr_steps{lane="interactive", state="queued", pod="1"}', values: 6x20 0x110}
      - {series: 'voicelr_steps{lane="interactive", state="queued", pod="2"}', values: 6x130}
      - {series: 'voicelr_steps{lane="interactive", state="running"}', values: 0x130}
      - {series: 'voicelr_step_outcomes_total{lane="interactive", outcome="OK"}', values: 0+600x130}
      - {series: 'voicelr_steps{lane="batch", state="queued"}', values: 500x130}
      - {series: 'voicelr_steps{lane="batch", state="running"}', values: 2x60 0x70}
    alert_rule_test:
      - {alertname: VoicelrBacklog, eval_time: 4m}
      - alertname: VoicelrBacklog
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, lane: interactive}
            exp_annotations: {summary: Comparisons are queueing. Add interactive workers.}
      - {alertname: VoicelrBacklog, eval_time: 119m}
      - alertname: VoicelrBacklog
        eval_time: 121m
        exp_alerts:
          - exp_labels: {severity: info, lane: batch}
            exp_annotations: {summary: Jobs have been queueing for two hours. Add batch workers.}
      - {alertname: VoicelrStalled, eval_time: 60m}
      - alertname: VoicelrStalled
        eval_time: 67m
        exp_alerts:
          - exp_labels: {severity: critical, lane: batch}
            exp_annotations: {summary: "Steps wait in the batch lane, and no worker takes any."}

  # Refusals all along, a first internal error after 20 minutes, and a second after 60.
  - interval: 1m
    input_series:
      - {series: 'voicelr_step_outcomes_total{outcome="NOT_COVERED"}', values: 0+5x70}
      - {series: 'voicelr_step_outcomes_total{outcome="INTERNAL"}', values: _x20 1x39 2x10}
      - {series: 'voicelr_steps_resent_total{cause="crashed"}', values: 0x20 1x20 1+1x30}
      - {series: 'voicelr_steps_resent_total{cause="lost"}', values: 0+5x70}
      - {series: 'voicelr_requests_total{code="OK"}', values: 0+100x70}
      - {series: 'voicelr_requests_total{code="FAILED_PRECONDITION"}', values: 0+50x70}
      - {series: 'voicelr_requests_total{code="UNAVAILABLE"}', values: 0+1x40 60+20x30}
    alert_rule_test:
      - {alertname: VoicelrStepsFailing, eval_time: 19m}
      - alertname: VoicelrStepsFailing
        eval_time: 21m
        exp_alerts: &failing
          - exp_labels: {severity: warning, outcome: INTERNAL}
            exp_annotations: {summary: Steps fail with INTERNAL. See the workers' logs.}
      - {alertname: VoicelrStepsFailing, eval_time: 50m}
      - {alertname: VoicelrStepsFailing, eval_time: 62m, exp_alerts: *failing}
      - {alertname: VoicelrStepsCrashing, eval_time: 25m}
      - alertname: VoicelrStepsCrashing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Workers die during steps. Check their memory limit.}
      - {alertname: VoicelrCallsFailing, eval_time: 45m}
      - alertname: VoicelrCallsFailing
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Over 5% of calls fail. Check Redis, S3, the calibration service and the callers' file.
