# A whole Prometheus config for one miner whose node.json has "http": { "listen": 9900 }.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: quarry # QuarryDown looks for this name.
    static_configs:
      - targets: ["127.0.0.1:9900"]
