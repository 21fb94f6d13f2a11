"""DSSE as securesystemslib does it.

verify PUB KEYID: print the payload of the envelope on stdin, or exit with 3.
sign KEY: print an envelope for the statement on stdin.
"""

import json
import sys
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import CryptoSigner, SSlibKey

pem = Path(sys.argv[2]).read_bytes()
if sys.argv[1] == "sign":
    envelope = Envelope(sys.stdin.buffer.read(), "application/vnd.in-toto+json", {})
    envelope.sign(CryptoSigner(load_pem_private_key(pem, None)))
    json.dump(envelope.to_dict(), sys.stdout)
else:
    envelope = Envelope.from_dict(json.load(sys.stdin))
    try:
        envelope.verify([SSlibKey.from_crypto(load_pem_public_key(pem), keyid=sys.argv[3])], 1)
    except VerificationError:
        sys.exit(3)
    sys.stdout.buffer.write(envelope.payload)
