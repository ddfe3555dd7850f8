"""Why an agent lost on restless machines: a measure for each of five capabilities."""
