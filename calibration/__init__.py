"""`calibrate`: fits confidences and thresholds to scored runs."""
