"""What a run leaves behind: summary, tracks, recording and report."""
