"""Predict a large Hadoop or Spark job from the log of a small run."""
