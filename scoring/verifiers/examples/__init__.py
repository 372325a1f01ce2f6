"""The programs that the Submit page offers as a start, by built-in recipe or by the rule `output`."""
