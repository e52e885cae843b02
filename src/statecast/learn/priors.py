ESTIMATE_FOLDS = 6
ESTIMATE_RECORDS = 6000  # How many records the folds' models may learn from in all.
