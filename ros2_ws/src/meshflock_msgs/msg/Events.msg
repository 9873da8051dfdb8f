# The events since the last message, oldest first.
Event[] events
