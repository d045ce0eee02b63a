"""Terminal, JSON, CSV and HTML views of results."""
