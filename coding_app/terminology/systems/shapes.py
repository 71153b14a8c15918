"""What the codes of each revision look like. Each system needs the other's too, to tell a stray code from its own."""

import re

ICD9_SHAPE = re.compile(r"(\d{3}|V\d{2})(\.?\d{1,2})?|E\d{3}(\.?\d)?")
ICD10_SHAPE = re.compile(r"[A-Z]\d[0-9A-Z](\.?[0-9A-Z]{1,4})?")
ICD9_ONLY_SHAPE = re.compile(r"\d{3}(\.?\d{1,2})?|E\d{3}\.\d")
