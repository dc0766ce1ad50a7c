"""Text normalisation, sentence splitting and language tags."""
