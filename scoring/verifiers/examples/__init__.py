"""The verifiers that the Submit page offers as a start. Which one depends on the rule `output`."""
