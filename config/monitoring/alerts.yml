# Prometheus alert rules for Quarry. docs/monitoring.md says what to do about each.
groups:
  - name: quarry
    rules:
      - alert: QuarryDown
        expr: up{job="quarry"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      # Whatever the cause, a long sync or a want of peers included, unless mining is switched off.
      - alert: QuarryStalled
        expr: rate(miner_hashes_total[5m]) == 0 unless ignoring (state) quarry_state{state="disabled"} == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has hashed nothing for 10 minutes"

      # A card that is paused for heat cools and resumes over and over, so this looks back over several such cycles.
      - alert: QuarryDeviceHot
        expr: >
          max by (job, instance, device) (
            avg_over_time(quarry_device_temperature_celsius[5m]) > 85
            or max_over_time(quarry_device_state{state="hot"}[5m]) == 1
          )
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.instance }} is over 85 °C, or keeps pausing for heat"

      # With 10,000 shares the ratio's standard deviation is 1%, so chance does not explain a shortfall of 10%.
      - alert: QuarryVerifiedRateLow
        expr: >
          sum without (engine, kernel) (rate(quarry_device_verified_hashes_total[15m]))
            / sum without (engine, kernel) (rate(quarry_device_hashes_total[15m])) < 0.9
          and sum without (engine, kernel) (increase(quarry_device_shares_total[15m])) > 10000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.device }} of {{ $labels.instance }} proves only {{ $value | humanizePercentage }} of its hashes

      # Over a window too, since a device that keeps failing passes through "starting" on each try.
      - alert: QuarryDeviceFailed
        expr: >
          max by (job, instance, device) (max_over_time(quarry_device_state{state=~"recovering|set_aside|lost"}[5m])) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.instance }} keeps failing"

      - alert: QuarryRestartNeeded
        expr: quarry_restart_needed == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} needs a restart, to bring CUDA back or to apply its config"
