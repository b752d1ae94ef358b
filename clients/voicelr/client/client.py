"""The blocking client."""

from voicelr.client import batching, comparing, transfer, validating
from voicelr.client.connection import Connection


class Client(Connection):
    """`Client()` embeds a server, and `Client("host:port")` talks to a cluster. Results are the API's own messages."""

    inspect = comparing.inspect
    compare = comparing.compare
    replay = comparing.replay
    validate = validating.validate
    batch = batching.batch
    rows = batching.rows
    update_corpus = batching.update_corpus
    download = transfer.download
