"""Spark event logs, from 1.3 to 4.x."""
