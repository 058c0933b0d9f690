"""Running a study: the runner, its store and executors, and the comparison with a recorded run."""
