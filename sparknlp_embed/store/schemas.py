"""The columns of every table. docs/store.md says what they mean."""

import pyarrow as pa

FIRST_ID = 2  # 0 is padding and 1 the unknown word, as in Keras

DOCUMENTS = pa.schema(
    {
        "part": pa.string(),
        "file": pa.string(),
        "row": pa.int64(),
        "document_id": pa.string(),
        "piece": pa.int32(),
        "token_ids": pa.list_(pa.int32()),
    }
)
DICTIONARY = pa.schema({"part": pa.string(), "id": pa.int32(), "token": pa.string()})
COUNTS = pa.schema(
    {
        "part": pa.string(),
        "file": pa.string(),
        "id": pa.int32(),
        "count": pa.int64(),
        "document_count": pa.int64(),
    }
)
REJECTED = pa.schema({"file": pa.string(), "row": pa.int64(), "reason": pa.string()})
REGISTRY = pa.schema({"id": pa.int32(), "token": pa.string()})
VOCABULARY = pa.schema(
    {"id": pa.int32(), "token": pa.string(), "count": pa.int64(), "document_count": pa.int64()}
)
VECTORS = pa.schema({"id": pa.int32(), "token": pa.string(), "vector": pa.list_(pa.float32())})

BY_FALLING_COUNT = [("count", "descending"), ("token", "ascending")]
