"""Tables, plots and the page that explains a run."""
