def best_next_run(prediction, seed):
    return None
