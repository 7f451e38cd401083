"""A Dataset to a ScanResult. Only this package calls the core."""
