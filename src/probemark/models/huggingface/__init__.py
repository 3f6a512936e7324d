"""Token classifiers and text generators that transformers runs on this machine."""
