"""Counts pairs of neighbouring words with Python RDDs: `spark-submit word_pairs.py INPUT OUTPUT`."""

import sys
from itertools import pairwise
from operator import add

from pyspark import SparkContext

with SparkContext(appName="word-pairs") as spark:
    pairs = spark.textFile(sys.argv[1]).flatMap(lambda line: pairwise(line.split()))
    pairs.map(lambda pair: (pair, 1)).reduceByKey(add, 4).saveAsTextFile(sys.argv[2])
