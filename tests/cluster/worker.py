"""A worker that also knows the tests' steps."""

import sys

import tests.cluster.steps  # noqa: F401
from voicelr.services.cluster.__main__ import main

main(sys.argv[1])
