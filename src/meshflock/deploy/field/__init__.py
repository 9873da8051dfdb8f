"""What lies between an agent and a real vehicle: take-off, failsafes and the operator's word."""
