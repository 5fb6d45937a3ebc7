"""`ownerfactor replay`: a simulated pool, on past records of machines and jobs."""
