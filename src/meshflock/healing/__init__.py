"""Works out who is gone and how the survivors fly back into contact."""
