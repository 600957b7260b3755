"""Turning text into words."""
