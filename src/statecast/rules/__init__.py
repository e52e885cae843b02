"""The vocabulary of explanations. Each rule is a small frozen class that computes something and can say what."""
