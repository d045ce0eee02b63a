"""From run records to a profile: what the logs of one job teach about its tasks and its cluster."""
