"""What is to be tested: the submitted batch, and its plan of steps and checks."""
