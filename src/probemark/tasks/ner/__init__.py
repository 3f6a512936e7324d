"""NER tests: perturbations, scoring, fairness and representation."""
