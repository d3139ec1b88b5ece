"""Runs in crowd-kit's own environment: reads a set's columns as JSON, and prints Dawid-Skene's answer and time."""

import json
import sys
import time
from importlib import import_module


def main() -> None:
    frame, aggregation = import_module("pandas").DataFrame, import_module("crowdkit.aggregation")
    answers = []
    for columns in json.load(sys.stdin):
        ratings, seconds = frame(columns), []
        for _ in range(int(sys.argv[1])):
            started = time.process_time()
            chances = aggregation.DawidSkene().fit_predict_proba(ratings)
            seconds.append(time.process_time() - started)
        answers.append([chances.to_dict("index"), min(seconds)])
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
