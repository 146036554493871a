"""The containers that feeds are saved in, as people and programs really write them."""
