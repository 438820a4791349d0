"""What the benchmark's sections share: servers, data, races and reports."""
