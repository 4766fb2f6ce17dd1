# For `promtool test rules`: each alert fires on its own fault, and on nothing that only looks like it.
rule_files: [../../config/monitoring/alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="quarry",instance="down"}', values: 0x30 }
      - { series: 'up{job="quarry",instance="up"}', values: 1x30 }
      - { series: 'up{job="other",instance="other"}', values: 0x30 }

      - { series: 'miner_hashes_total{instance="stalled"}', values: 5x30 }
      - { series: 'quarry_state{instance="stalled",state="disabled"}', values: 0x30 }
      - { series: 'miner_hashes_total{instance="off"}', values: 5x30 }
      - { series: 'quarry_state{instance="off",state="disabled"}', values: 1x30 }
      - { series: 'miner_hashes_total{instance="mining"}', values: 0+5x30 }

      - { series: 'quarry_device_temperature_celsius{instance="warm",device="gpu0"}', values: 80x30 }
      - { series: 'quarry_device_temperature_celsius{instance="hot",device="gpu0"}', values: 90x30 }
      - { series: 'quarry_device_state{instance="cycling",device="gpu0",state="hot"}', values: 0x8 1 0x2 1 0x2 1 0x2 1 0x9 }
      - { series: 'quarry_device_state{instance="once",device="gpu0",state="hot"}', values: 0x17 1 0x12 }

      - { series: 'quarry_device_hashes_total{instance="low",device="gpu0",kernel="cuda"}', values: 0+1000x30 }
      - { series: 'quarry_device_verified_hashes_total{instance="low",device="gpu0",kernel="cuda"}', values: 0+800x30 }
      - { series: 'quarry_device_shares_total{instance="low",device="gpu0",kernel="cuda"}', values: 0+3000x30 }
      - { series: 'quarry_device_hashes_total{instance="sound",device="gpu0"}', values: 0+1000x30 }
      - { series: 'quarry_device_verified_hashes_total{instance="sound",device="gpu0"}', values: 0+970x30 }
      - { series: 'quarry_device_shares_total{instance="sound",device="gpu0"}', values: 0+3000x30 }
      - { series: 'quarry_device_hashes_total{instance="few-shares",device="gpu0"}', values: 0+1000x30 }
      - { series: 'quarry_device_verified_hashes_total{instance="few-shares",device="gpu0"}', values: 0+800x30 }
      - { series: 'quarry_device_shares_total{instance="few-shares",device="gpu0"}', values: 0+3x30 }

      - { series: 'quarry_device_state{instance="failed",device="gpu1",state="set_aside"}', values: 1x30 }
      - { series: 'quarry_device_state{instance="recovered",device="gpu1",state="recovering"}', values: 0x17 1 0x12 }

      - { series: 'quarry_restart_needed{instance="sticky"}', values: 1x30 }
      - { series: 'quarry_restart_needed{instance="sound"}', values: 0x30 }

    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 22m
        exp_samples:
          - { labels: '{alertname="QuarryDown",instance="down"}', value: 1 }
          - { labels: '{alertname="QuarryStalled",instance="stalled"}', value: 1 }
          - { labels: '{alertname="QuarryDeviceHot",instance="hot"}', value: 1 }
          - { labels: '{alertname="QuarryDeviceHot",instance="cycling"}', value: 1 }
          - { labels: '{alertname="QuarryVerifiedRateLow",instance="low"}', value: 1 }
          - { labels: '{alertname="QuarryDeviceFailed",instance="failed"}', value: 1 }
          - { labels: '{alertname="QuarryRestartNeeded",instance="sticky"}', value: 1 }
