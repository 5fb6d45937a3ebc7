"""The startd cron programs and the configuration that registers them."""
