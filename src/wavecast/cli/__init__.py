"""The command line: each module parses options, calls one library function and shows its result."""
