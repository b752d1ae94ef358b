"""Steps, jobs, the store and the executors."""
