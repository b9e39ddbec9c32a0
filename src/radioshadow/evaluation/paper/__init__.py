"""The paper's experiments on the SPAN captures, with its claims beside the results."""
