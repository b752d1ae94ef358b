"""What runs steps: threads, or Celery workers."""
