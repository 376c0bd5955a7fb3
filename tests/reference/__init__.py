"""The slow, obvious NumPy twin of each kernel."""
