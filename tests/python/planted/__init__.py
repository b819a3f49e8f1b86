"""Planted bugs with corrected twins: the proof of checked mode, beside compute-sanitizer."""
