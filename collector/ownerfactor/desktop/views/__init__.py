"""Ways to look at a history: status, graphs, the report and exports."""
