"""Looking for a name in every file of a store."""

import io

import pyarrow as pa
import pyarrow.parquet as pq

from sparknlp_embed import Tokenizer
from sparknlp_embed.store.location import Location
from sparknlp_embed.text.hashed_terms import count_terms


def traces(store, name):
    """The files that hold the name: as it is, in a table, or as a classifier's hashed term."""
    root, found = Location.parse(store), []
    keys, _ = count_terms(Tokenizer().encode([name]), 1, False)
    for path in root.walk():
        content = (root / path).read_bytes()
        if path.endswith(".parquet"):
            content += _decoded(pq.read_table(io.BytesIO(content)))
        if name.encode() in content.lower() or keys.tobytes() in content:
            found.append(path)
    return found


def _decoded(table):
    """Its values, without Parquet's compression and encodings."""
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()
