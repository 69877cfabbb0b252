"""What the segments are: profiles, importances, outcomes, rules and names."""
