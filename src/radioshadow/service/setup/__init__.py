"""Setting a site up: provisioning, calibration, surveys and training."""
