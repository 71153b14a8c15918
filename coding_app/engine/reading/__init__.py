"""Reading a note: its sections, its sentences, and what it says about each thing that it names."""
