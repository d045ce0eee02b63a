"""Readers of Hadoop MapReduce logs. Each format fills a `Ledger`, and `assemble` turns that into a run."""
