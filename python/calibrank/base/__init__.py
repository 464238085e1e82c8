"""What every layer uses: errors, options, results and their provenance."""
