"""The processes of a cluster: the front, the calibration service and the workers."""
