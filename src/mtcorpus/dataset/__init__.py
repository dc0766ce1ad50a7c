"""The stored dataset format: manifest, Parquet files, card, versions, reader and Hub access."""
