"""Tables, figures and sentences, all drawn from result files."""
