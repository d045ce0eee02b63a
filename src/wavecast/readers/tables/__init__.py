"""Tables typed by people: one row for each task, or one for each run."""
