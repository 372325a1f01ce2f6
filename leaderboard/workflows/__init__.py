"""What spans apps, one transaction each, and the worker that does the slow parts."""
