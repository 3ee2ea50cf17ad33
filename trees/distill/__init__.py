"""A small parser on frozen encoder layers, trained on another source's trees."""
