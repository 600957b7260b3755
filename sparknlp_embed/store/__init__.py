"""The store: paths, table schemas, manifests and versions."""
