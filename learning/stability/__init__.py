"""Which rules keep coming back when trees are grown on many resamples."""
