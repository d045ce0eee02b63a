"""One discrete-event scheduler for MapReduce, Spark and workflows: stages of tasks on nodes of containers."""
