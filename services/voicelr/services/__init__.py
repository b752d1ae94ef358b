"""The gRPC front and the calibration service."""
