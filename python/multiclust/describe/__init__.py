"""Tells what a model says, in the user's column names and units."""
