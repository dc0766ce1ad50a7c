"""From translations to dataset rows: filters, folds and documents."""
