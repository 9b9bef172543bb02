"""The neural acoustic model. Importing its modules loads torch."""
