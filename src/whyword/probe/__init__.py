"""The probe, through which methods and metrics run the model on one example."""
