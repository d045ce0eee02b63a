"""Counts words by their place in the line with DataFrames: `spark-submit word_ranks.py INPUT OUTPUT`."""

import sys

from pyspark.sql import SparkSession, functions

with SparkSession.builder.appName("word-ranks").getOrCreate() as spark:
    words = spark.read.text(sys.argv[1]).select(functions.posexplode(functions.split("value", " ")))
    words.groupBy("pos", "col").count().write.parquet(sys.argv[2])
