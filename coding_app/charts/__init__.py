"""Charts, their codes, and scoring them."""
