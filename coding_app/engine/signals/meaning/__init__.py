"""Wording by meaning: the runs of words of a note, beside the wordings of the codes, through a sentence encoder."""
