"""What a trainer needs: a data set of solved positions, and a reward for any answer."""
