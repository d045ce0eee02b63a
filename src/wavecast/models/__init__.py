"""The models: each turns a profile and a target into seconds. None reads a file, prints or keeps time."""
