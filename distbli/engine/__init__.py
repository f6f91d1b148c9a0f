"""Plans the units of work, schedules them on Ray actors, retries and resumes."""
