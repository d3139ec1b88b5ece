"""The team planner's studies. `worlds/` judges plans and knows nothing of the planner; `player` stands between."""
