"""From pronunciations and an ARPA file to the decoding graph: the dictionary and lang folders, L, G and HCLG."""
