"""Units of work, their cache, and two ways to run them: inline, and on Ray actors."""
