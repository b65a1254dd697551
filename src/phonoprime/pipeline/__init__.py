"""Systems as data, the stage store, and the train, experiment and adapt jobs."""
