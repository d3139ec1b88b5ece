"""`solve` on recorded outcomes, from no history, beside always using the best agent."""
