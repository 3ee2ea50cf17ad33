"""A small parser on frozen encoder layers, taught by another source's trees."""
