"""What a client shows to a cluster, from its arguments or else from the environment."""

import os
import re
import ssl
from typing import TypedDict

from voicelr.api.channels import Credentials
from voicelr.core.errors import InvalidError


class Access(TypedDict, total=False):
    """Each one that is left out comes from its variable: VOICELR_TOKEN, VOICELR_CA_FILE and so on."""

    token: str
    ca_file: str | os.PathLike[str]
    cert_file: str | os.PathLike[str]
    key_file: str | os.PathLike[str]


def credentials_of(given: Access) -> Credentials:
    """They are checked here, since gRPC would only say that the server cannot be reached."""
    values = {name: os.environ.get(f"VOICELR_{name.upper()}", "") for name in Credentials._fields} | dict(given)
    credentials = Credentials(**{name: str(value or "").strip() for name, value in values.items()})
    if not re.fullmatch("[!-~]*", credentials.token):
        raise InvalidError("The token is malformed. It is one word, as `voicelr token` printed it.")
    if bool(credentials.cert_file) != bool(credentials.key_file):
        raise InvalidError("A client certificate needs both VOICELR_CERT_FILE and VOICELR_KEY_FILE.")
    context, named = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), f"The authority's certificate {credentials.ca_file}"
    try:
        if credentials.ca_file:
            context.load_verify_locations(credentials.ca_file)
        if credentials.cert_file:
            named = f"The certificate {credentials.cert_file} with the unencrypted key {credentials.key_file}"
            context.load_cert_chain(credentials.cert_file, credentials.key_file, password="")
    except OSError as error:
        raise InvalidError(f"{named} cannot be used: {error.strerror}.") from None
    return credentials
