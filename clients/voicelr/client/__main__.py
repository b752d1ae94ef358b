"""`python -m voicelr.client` is the `voicelr` command."""

from voicelr.client.cli.main import main

main()
