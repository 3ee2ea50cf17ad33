"""What users look at: escaped text, tables and pictures."""
