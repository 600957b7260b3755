"""The columns of every table. docs/store.md says what they mean."""

import pyarrow as pa

DOCUMENTS = pa.schema(
    {
        "part": pa.string(),
        "file": pa.string(),
        "row": pa.int64(),
        "document_id": pa.string(),
        "text_hash": pa.string(),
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
NEIGHBOURS = pa.schema(
    {"token": pa.string(), "neighbour": pa.string(), "rank": pa.int32(), "score": pa.float32()}
)
FOLLOWERS = pa.schema(
    {
        "row": pa.int32(),
        "total": pa.float32(),
        "followers": pa.list_(pa.int32()),
        "counts": pa.list_(pa.float32()),
    }
)
EMBEDDINGS = pa.schema(
    {
        "document_id": pa.string(),
        "vector": pa.list_(pa.float32()),
        "tokens": pa.int64(),
        "known_tokens": pa.int64(),
        "spelled_tokens": pa.int64(),
    }
)
PREDICTIONS = pa.schema(
    {"document_id": pa.string(), "label": pa.string(), "scores": pa.map_(pa.string(), pa.float32())}
)
TERMS = pa.schema(
    {"id": pa.int32(), "token": pa.string(), "document_count": pa.int64(), "idf": pa.float64()}
)
TFIDF = pa.schema(
    {
        "document_id": pa.string(),
        "term_ids": pa.list_(pa.int32()),
        "counts": pa.list_(pa.int64()),
        "weights": pa.list_(pa.float64()),
    }
)
COOCCURRENCE = pa.schema({"row_id": pa.int32(), "column_id": pa.int32(), "weight": pa.float64()})
SEQUENCES = pa.schema(
    {
        "document_id": pa.string(),
        "token_ids": pa.list_(pa.int32()),
        "hot_ids": pa.list_(pa.int32()),
    }
)

BY_FALLING_COUNT = [("count", "descending"), ("token", "ascending")]
