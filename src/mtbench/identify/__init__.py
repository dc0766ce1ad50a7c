"""Engine and author identification: trained models, their verdicts and the supporting evidence."""
