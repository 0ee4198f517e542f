"""Check every keyword, flag and gate file's key, and word them for the shell or Python."""
