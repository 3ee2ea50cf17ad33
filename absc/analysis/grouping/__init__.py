"""Grouping opinions by their meaning, into themes and topics."""
