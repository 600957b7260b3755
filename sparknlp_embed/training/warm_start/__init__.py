"""Training that starts from an earlier version, or from pretrained vectors."""
