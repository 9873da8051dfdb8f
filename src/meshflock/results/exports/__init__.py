"""What was flown or planned, in the formats of other programs."""
