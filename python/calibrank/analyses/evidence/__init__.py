"""How strong a score is as clinical evidence."""
