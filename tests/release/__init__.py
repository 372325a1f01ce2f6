"""Two promises: programs written against a release keep working, and what it stored still opens.

record.py asked each release questions, and saved them with the answers in a folder under releases/. The tests
ask today's code the same questions (observing.py, probe.py), and allow only additions (comparing.py).
When one fails, fix the product, or state a change that is meant in changes.py. Never edit a recorded folder.
"""
