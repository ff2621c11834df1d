"""The parts of evaluate_registration.py, which runs each module here that has an `evaluate(bench)`."""
